// The parts of an ONNX graph, as text.

#ifndef FRIEZE_TESTS_LOADERS_ONNX_TEXT_H_
#define FRIEZE_TESTS_LOADERS_ONNX_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace frieze::test {

using Names = std::vector<std::string>;

inline std::string Joined(std::string_view before, const Names& names, std::string_view after) {
  std::string text;
  for (const std::string& name : names) text += Cat(before, "'", name, "'", after);
  return text;
}

inline std::string Step(std::string_view op, const Names& inputs, const Names& outputs,
                        std::string_view more = "") {
  return Cat("node { op_type: '", op, "' ", Joined("input: ", inputs, " "),
             Joined("output: ", outputs, " "), more, " } ");
}

inline std::string In(std::string_view name, int type) {
  return Cat("input { name: '", name, "' type { tensor_type { elem_type: ", type, " } } } ");
}

inline std::string Out(const Names& names) { return Joined("output { name: ", names, " } "); }

inline std::string Inner(std::string_view name, const Names& inputs, std::string_view nodes,
                         const Names& outputs) {
  return Cat("attribute { name: '", name, "' type: GRAPH g { ",
             Joined("input { name: ", inputs, " } "), nodes, Out(outputs), " } } ");
}

inline std::string Int(std::string_view name, int value) {
  return Cat("attribute { name: '", name, "' type: INT i: ", value, " } ");
}

inline std::string List(std::string_view name, int value) {
  return Cat("attribute { name: '", name, "' type: INTS ints: ", value, " } ");
}

}  // namespace frieze::test

#endif  // FRIEZE_TESTS_LOADERS_ONNX_TEXT_H_
