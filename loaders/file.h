#ifndef FRIEZE_LOADERS_FILE_H_
#define FRIEZE_LOADERS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/status.h"

namespace frieze {

class Directory;

// A regular file as it was when it was opened, or bytes in memory that stand for one. It is read
// and not mapped, because a mapping raises SIGBUS if the file shrinks. Safe on any thread.
class File {
 public:
  // A file that is held can still be read after it is renamed or deleted. One that is reopened for
  // each read costs no descriptor, which matters to a model with a file for every weight.
  enum class Mode : uint8_t { kHold, kReopen };

  static absl::StatusOr<std::shared_ptr<const File>> Open(const std::filesystem::path& path,
                                                          Mode mode = Mode::kHold);
  // Without a `directory`, no other files go with it.
  static std::shared_ptr<const File> Holding(std::string name, std::string bytes,
                                             std::shared_ptr<const Directory> directory = nullptr);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // The path as it was given, for messages.
  const std::string& name() const { return name_; }
  // The one that the path names, even if the file is a link to elsewhere.
  const Directory& directory() const { return *directory_; }
  int64_t size() const { return size_; }

  // Fails if the file has changed, or the range is not within it.
  absl::Status Read(int64_t offset, int64_t size, void* out) const;
  absl::StatusOr<std::string> Read(int64_t offset, int64_t size) const;

 private:
  File() = default;

  absl::Status ReadFrom(int descriptor, int64_t offset, int64_t size, char* out) const;

  std::string name_;
  std::filesystem::path absolute_path_;
  std::shared_ptr<const Directory> directory_;
  std::optional<std::string> bytes_;
  int descriptor_ = -1;
  int64_t size_ = 0;
  int64_t modified_ns_ = 0;
};

// The path to rename a new file to, so that it takes the place of `path`: links are followed, and a
// folder or a device is refused.
absl::StatusOr<std::filesystem::path> Destination(const std::filesystem::path& path);

// Leaves at `path` either all of `parts` or what was there before.
absl::Status ReplaceFile(const std::filesystem::path& path,
                         std::initializer_list<std::string_view> parts);

}  // namespace frieze

#endif  // FRIEZE_LOADERS_FILE_H_
