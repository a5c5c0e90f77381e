#include "loaders/directory.h"

#include <algorithm>
#include <system_error>

namespace frieze {

namespace fs = std::filesystem;

bool Directory::Encloses(const fs::path& relative) {
  return !relative.empty() && relative.native().find('\0') == std::string::npos &&
         !relative.has_root_path() &&
         std::find(relative.begin(), relative.end(), "..") == relative.end();
}

bool Directory::Has(const fs::path& relative) const {
  const std::lock_guard lock(mutex_);
  std::error_code ignored;
  return files_.contains(relative.lexically_normal().string()) ||
         (!path_.empty() && exists(path_ / relative, ignored));
}

absl::StatusOr<std::shared_ptr<const File>> Directory::Open(const fs::path& relative,
                                                            File::Mode mode) const {
  if (!Encloses(relative)) {
    return InvalidModel(Quoted{relative.native()}, " is not within the model's folder");
  }
  const std::string key = relative.lexically_normal().string();
  const std::lock_guard lock(mutex_);
  if (const auto found = files_.find(key); found != files_.end()) return found->second;
  if (path_.empty()) {
    return InvalidModel("the model was loaded from memory, with no base folder in which to find ",
                        Quoted{key});
  }
  FRIEZE_ASSIGN(std::shared_ptr<const File> file, File::Open(path_ / relative, mode));
  return files_[key] = std::move(file);
}

Directory::Files Directory::files() const {
  const std::lock_guard lock(mutex_);
  return files_;
}

}  // namespace frieze
