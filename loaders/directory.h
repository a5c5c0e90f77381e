#ifndef FRIEZE_LOADERS_DIRECTORY_H_
#define FRIEZE_LOADERS_DIRECTORY_H_

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "core/status.h"
#include "loaders/file.h"

namespace frieze {

// The files that go with a model's own, such as external data, variables and assets. They are on
// disk or in memory, and a loader need not know which. Each is opened once, so every graph that is
// cut from the model sees the same contents. Safe on any thread.
class Directory {
 public:
  using Files = std::map<std::string, std::shared_ptr<const File>>;  // By relative path.

  explicit Directory(std::filesystem::path path) : path_(std::move(path)) {}
  // One that has these files and no others.
  explicit Directory(Files files) : files_(std::move(files)) {}

  // Whether `relative` names something inside a directory, going by its spelling.
  static bool Encloses(const std::filesystem::path& relative);

  // Empty if it is not on disk.
  const std::filesystem::path& path() const { return path_; }

  bool Has(const std::filesystem::path& relative) const;
  absl::StatusOr<std::shared_ptr<const File>> Open(const std::filesystem::path& relative,
                                                   File::Mode mode = File::Mode::kHold) const;
  // Those that it began with or has opened.
  Files files() const;

 private:
  std::filesystem::path path_;
  mutable std::mutex mutex_;
  mutable Files files_;
};

}  // namespace frieze

#endif  // FRIEZE_LOADERS_DIRECTORY_H_
