// What the ops of ai.onnx.ml have in common.

#ifndef FRIEZE_LOADERS_ONNX_ML_H_
#define FRIEZE_LOADERS_ONNX_ML_H_

#include <cstdint>
#include <string_view>

#include "loaders/onnx/node_reader.h"
#include "ops/compose.h"

namespace frieze::onnx {

inline constexpr std::string_view kMl = "ai.onnx.ml";

// What is done to a model's scores. Numbered as in ONNX.
enum class Transform : uint8_t { kNone, kSoftmax, kLogistic, kSoftmaxZero, kProbit };

Transform TransformOf(NodeReader& node);
Wire Transformed(Wire x, Transform transform);

// The list of integers in one attribute or, failing that, of strings in another.
Tensor IntsOrStrings(NodeReader& node, std::string_view ints, std::string_view strings);

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_ML_H_
