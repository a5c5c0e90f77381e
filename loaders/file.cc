#include "loaders/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>

#include "core/memory.h"
#include "loaders/directory.h"

namespace frieze {
namespace {

namespace fs = std::filesystem;

absl::Status Cannot(std::string_view verb, std::string_view name, int error = errno) {
  return InvalidModel("cannot ", verb, " ", name, ": ", std::generic_category().message(error));
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
int OpenToRead(const fs::path& path) {
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int64_t ModifiedNs(const struct stat& status) {
  return static_cast<int64_t>(static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                              status.st_mtim.tv_nsec);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const File>> File::Open(const fs::path& path, Mode mode) {
  std::shared_ptr<File> file(new File);
  file->name_ = path.string();
  file->descriptor_ = OpenToRead(path);
  struct stat status = {};
  if (file->descriptor_ < 0 || fstat(file->descriptor_, &status) != 0) {
    if (errno == ENOENT) return InvalidModel(file->name_, " does not exist");
    return Cannot("open", file->name_);
  }
  if (S_ISDIR(status.st_mode)) return InvalidModel(file->name_, " is a folder, not a file");
  if (!S_ISREG(status.st_mode)) return InvalidModel(file->name_, " is not a regular file");

  std::error_code error;
  file->absolute_path_ = fs::absolute(path, error);
  if (error) return Cannot("open", file->name_, error.value());
  file->directory_ = std::make_shared<Directory>(file->absolute_path_.parent_path());
  file->size_ = status.st_size;
  file->modified_ns_ = ModifiedNs(status);
  if (mode == Mode::kReopen) close(std::exchange(file->descriptor_, -1));
  return file;
}

std::shared_ptr<const File> File::Holding(std::string name, std::string bytes,
                                          std::shared_ptr<const Directory> directory) {
  std::shared_ptr<File> file(new File);
  file->name_ = std::move(name);
  file->directory_ = std::move(directory);
  if (!file->directory_) file->directory_ = std::make_shared<Directory>(Directory::Files());
  file->size_ = std::ssize(bytes);
  file->bytes_ = std::move(bytes);
  return file;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status File::ReadFrom(int descriptor, int64_t offset, int64_t size, char* out) const {
  while (size > 0) {
    const ssize_t count = pread(descriptor, out, size, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return Cannot("read", name_);
    if (count == 0) break;
    out += count;
    offset += count;
    size -= count;
  }
  // Checked last, to catch a change during the read too.
  struct stat status = {};
  if (fstat(descriptor, &status) != 0) return Cannot("read", name_);
  if (status.st_size != size_ || ModifiedNs(status) != modified_ns_) {
    return InvalidModel(name_, " has changed since it was opened; load it again");
  }
  return size == 0 ? absl::OkStatus() : InvalidModel(name_, " is cut short");
}

absl::Status File::Read(int64_t offset, int64_t size, void* out) const {
  if (bytes_) {
    if (offset < 0 || size < 0 || size > size_ - offset) {
      return InvalidModel(name_, " is cut short");
    }
    bytes_->copy(static_cast<char*>(out), size, offset);
    return absl::OkStatus();
  }
  if (descriptor_ >= 0) return ReadFrom(descriptor_, offset, size, static_cast<char*>(out));
  const int descriptor = OpenToRead(absolute_path_);
  if (descriptor < 0) return Cannot("open", name_);
  absl::Status status = ReadFrom(descriptor, offset, size, static_cast<char*>(out));
  close(descriptor);
  return status;
}

absl::StatusOr<std::string> File::Read(int64_t offset, int64_t size) const {
  FRIEZE_TRY(CheckFitsInMemory(size));
  std::string bytes(size, '\0');
  FRIEZE_TRY(Read(offset, size, bytes.data()));
  return bytes;
}

absl::StatusOr<fs::path> Destination(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::exists(status)) return path;
  if (!fs::is_regular_file(status)) {
    return InvalidModel("cannot write ", path.string(), ": it is not a regular file");
  }
  fs::path target = fs::canonical(path, error);
  if (error) return Cannot("write", path.string(), error.value());
  return target;
}

absl::Status ReplaceFile(const fs::path& path, std::initializer_list<std::string_view> parts) {
  FRIEZE_ASSIGN(const fs::path target, Destination(path));
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const fs::path draft = target.parent_path() / Cat(".frieze-", getpid(), "-", now);
  std::FILE* out = std::fopen(draft.c_str(), "wbxe");
  if (out == nullptr) return Cannot("write", path.string());

  struct stat old = {};
  bool ok = stat(target.c_str(), &old) != 0 || fchmod(fileno(out), old.st_mode & 0777) == 0;
  for (const std::string_view part : parts) {
    ok = ok && (part.empty() || std::fwrite(part.data(), part.size(), 1, out) == 1);
  }
  ok = std::fclose(out) == 0 && ok && std::rename(draft.c_str(), target.c_str()) == 0;
  if (ok) return absl::OkStatus();
  absl::Status failure = Cannot("write", path.string());
  std::remove(draft.c_str());
  return failure;
}

}  // namespace frieze
