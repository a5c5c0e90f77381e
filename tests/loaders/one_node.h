// Loads and runs a model of one node. `node` is the text of its op and its attributes:
//
//   RunOnnxNode("op_type: 'Trilu' attribute { name: 'upper' type: INT i: 0 }", 14, {"f32[2,2]"})
//   RunTensorFlowNode("op: 'Where'", {"bool [0,1]"})

#ifndef FRIEZE_TESTS_LOADERS_ONE_NODE_H_
#define FRIEZE_TESTS_LOADERS_ONE_NODE_H_

#include <string>

#include "tests/support/ops.h"

namespace frieze::test {

// The inputs are text, and are f32, i32, i64 or bool.
Outcome RunOnnxNode(std::string node, int opset, const OperandList& inputs);
Outcome RunTensorFlowNode(std::string node, const OperandList& inputs);

inline Outcome Onnx(std::string_view op, int opset, const OperandList& inputs,
                    std::string_view attributes = "") {
  return RunOnnxNode(Cat("op_type: '", op, "' ", attributes), opset, inputs);
}

}  // namespace frieze::test

#endif  // FRIEZE_TESTS_LOADERS_ONE_NODE_H_
