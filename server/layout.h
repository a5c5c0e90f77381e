// Finding models and their versions in folders. A folder that cannot be read throws.

#ifndef FRIEZE_SERVER_LAYOUT_H_
#define FRIEZE_SERVER_LAYOUT_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace frieze::server {

// Whether `path` is one model, with or without versions, and not a repository of them.
bool IsOneModel(const std::filesystem::path& path);

// A folder's name, or a file's without its extension.
std::string ModelName(const std::filesystem::path& path);

// By name. A folder takes the name from a file.
std::map<std::string, std::filesystem::path> ModelsIn(const std::filesystem::path& repository);

// The newest first. A model that has no numbered folders is its own version 1.
using VersionPaths = std::map<int64_t, std::filesystem::path, std::greater<>>;
VersionPaths VersionsOf(const std::filesystem::path& model);

// What Model::Load takes. Throws CannotServe if there is none, or if there are several.
std::filesystem::path ModelFileOf(const std::filesystem::path& version);

// Changes when any of a version's files does.
std::string Fingerprint(const std::filesystem::path& version);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_LAYOUT_H_
