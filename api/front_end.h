// Services of the inner rooms that a front end borrows. Like api/tooling.h, it throws Error.

#ifndef FRIEZE_API_FRONT_END_H_
#define FRIEZE_API_FRONT_END_H_

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frieze/frieze.h"

namespace frieze::tooling {

// Unlike a search of Model::outputs, it takes any spelling, and does not check the model.
bool IsOutput(const Model& model, std::string_view tensor_name);

// Writes a copy of `source`, which the model was loaded from, with its inferred shapes stored in
// it. loaders/annotate.h says where. The inputs change only if the model was given shapes or sizes,
// since the other shapes would not be true without them.
void WriteAnnotated(const Model& model, const std::filesystem::path& source,
                    const std::filesystem::path& target);

// Whether `path` is the model's own file, or one of its external data, variables or assets.
bool IsSourceFile(const Model& model, const std::filesystem::path& path);

// The bytes of a regular file, if they are within the memory limit.
std::string ReadFile(const std::filesystem::path& path);

// Leaves at `path` either all of `bytes` or what was there before.
void WriteFile(const std::filesystem::path& path, std::string_view bytes);

// An amount of memory such as "1048576", "512M" or "1.5 GiB". Every unit is a power of 1024.
std::optional<size_t> ParseBytes(std::string_view text);

// `; did you mean "x"?` with the closest of `names` to `wrong`, or nothing if none is close.
std::string Suggestion(std::string_view wrong, const std::vector<std::string>& names);

}  // namespace frieze::tooling

#endif  // FRIEZE_API_FRONT_END_H_
