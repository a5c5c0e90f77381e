// The nearest shapes that a model accepts. Like api/tooling.h, it throws Error.

#ifndef FRIEZE_API_NEAREST_H_
#define FRIEZE_API_NEAREST_H_

#include <map>
#include <optional>
#include <string>

#include "frieze/frieze.h"

namespace frieze::tooling {

// Which way a size may move.
enum class Rounding { kNearest, kUp, kDown };

// `shapes`, which have the ranks of the inputs that they name, with each size moved as little as
// the contract allows; or nothing if no such shapes are found. A tie goes to the larger size. Where
// a condition binds several sizes, the earlier ones stay.
std::optional<std::map<std::string, Shape>> NearestShapes(const Model& model,
                                                          std::map<std::string, Shape> shapes,
                                                          Rounding rounding);

}  // namespace frieze::tooling

#endif  // FRIEZE_API_NEAREST_H_
