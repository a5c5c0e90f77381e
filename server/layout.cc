#include "server/layout.h"

#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "server/message.h"
#include "server/settings.h"

namespace frieze::server {
namespace {

namespace fs = std::filesystem;

// A link that leads nowhere, or round in a circle, is none.
bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// In order, and without what is hidden or was left by an archiver.
std::vector<fs::path> Entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.filename();
    if (!name.starts_with('.') && name != "__MACOSX") entries.push_back(entry);
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

// Triton's model.savedmodel is a folder, and its model.onnx may be.
bool HasModelExtension(const fs::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  return path.filename() != "config.pbtxt" &&
         (extension == ".onnx" || extension == ".pb" || extension == ".pbtxt" ||
          extension == ".graphdef" || extension == ".savedmodel");
}

bool IsSavedModel(const fs::path& path) {
  return fs::exists(path / "saved_model.pb") || fs::exists(path / "saved_model.pbtxt");
}

bool IsModelFile(const fs::path& path) {
  return HasModelExtension(path) || (IsFolder(path) && IsSavedModel(path));
}

// The models directly in `folder`; but if one is called "model", only that.
std::vector<fs::path> ModelFilesIn(const fs::path& folder) {
  std::vector<fs::path> files = Entries(folder);
  std::erase_if(files, std::not_fn(IsModelFile));
  const auto is_other = [](const fs::path& file) { return file.stem() != "model"; };
  if (!std::all_of(files.begin(), files.end(), is_other)) std::erase_if(files, is_other);
  return files;
}

VersionPaths NumberedFolders(const fs::path& folder) {
  VersionPaths versions;
  for (const fs::path& entry : Entries(folder)) {
    const std::string name = entry.filename();
    int64_t number = 0;
    if (std::all_of(name.begin(), name.end(), absl::ascii_isdigit) &&
        absl::SimpleAtoi(name, &number) && IsFolder(entry)) {
      versions[number] = entry;
    }
  }
  return versions;
}

// It follows links, so `depth` is what ends a circle of them.
void AddStamps(const fs::path& path, int depth, std::string& stamps) {
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0) return;
  if (!S_ISDIR(file.st_mode)) {
    absl::StrAppend(&stamps, path.string(), " ", file.st_ino, " ", file.st_size, " ",
                    file.st_ctim.tv_sec, ".", file.st_ctim.tv_nsec, "\n");
  } else if (depth > 0) {
    for (const fs::path& entry : Entries(path)) AddStamps(entry, depth - 1, stamps);
  }
}

}  // namespace

bool IsOneModel(const fs::path& path) {
  if (!IsFolder(path) || IsSavedModel(path)) return true;
  const std::vector<fs::path> entries = Entries(path);
  const auto has_versions = [](const fs::path& entry) {
    return IsFolder(entry) && !NumberedFolders(entry).empty();
  };
  if (std::any_of(entries.begin(), entries.end(), has_versions)) return false;
  std::vector<fs::path> files = entries;
  std::erase_if(files, std::not_fn(IsModelFile));
  // Version folders that hold SavedModels are among those.
  const VersionPaths versions = NumberedFolders(path);
  for (const auto& [number, folder] : versions) std::erase(files, folder);
  return files.empty() ? !versions.empty() : files.size() == 1 && files[0].stem() == "model";
}

std::string ModelName(const fs::path& path) {
  const fs::path whole = (fs::absolute(path) / "").lexically_normal().parent_path();
  if (IsFolder(path)) return whole.filename();
  return whole.stem() == "saved_model" ? whole.parent_path().filename() : whole.stem();
}

std::map<std::string, fs::path> ModelsIn(const fs::path& repository) {
  std::map<std::string, fs::path> models;
  for (const fs::path& entry : Entries(repository)) {
    if (IsFolder(entry)) {
      models[entry.filename()] = entry;
    } else if (HasModelExtension(entry)) {
      models.emplace(entry.stem(), entry);
    }
  }
  return models;
}

VersionPaths VersionsOf(const fs::path& model) {
  if (!fs::exists(model)) return {};
  if (!IsFolder(model) || IsSavedModel(model)) return {{1, model}};
  const VersionPaths versions = NumberedFolders(model);
  return versions.empty() && !ModelFilesIn(model).empty() ? VersionPaths{{1, model}} : versions;
}

fs::path ModelFileOf(const fs::path& version) {
  if (!IsFolder(version) || IsSavedModel(version)) return version;
  const std::vector<fs::path> files = ModelFilesIn(version);
  if (files.size() == 1) return ModelFileOf(files[0]);
  const auto name = [](std::string* out, const fs::path& file) {
    *out += Quote(file.filename().string());
  };
  throw CannotServe(Quote(version.string()) +
                    (files.empty() ? " holds no .onnx, .pb, .pbtxt or .graphdef file, or SavedModel"
                                   : " holds several models: " + absl::StrJoin(files, ", ", name)));
}

std::string Fingerprint(const fs::path& version) {
  constexpr int kDeepest = 4;
  std::string stamps = version;
  AddStamps(version, kDeepest, stamps);
  // Where exporters put a lone file's external data.
  for (const char* ending : {".data", "_data"}) AddStamps(version.string() + ending, 0, stamps);
  return stamps;
}

}  // namespace frieze::server
