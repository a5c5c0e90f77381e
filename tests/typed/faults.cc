// With FAULT defined as one of the statements in CMakeLists.txt, this must fail to compile.

#include "frieze/typed.h"

namespace frieze::graph {

void Use(Builder& g, const Tensor& tensor) {
  const auto a = Input<float, 2, 3>(g, "a");
  const auto ids = Input<int64_t, 3>(g, "ids");
  const auto fixed = Constant(g, tensor.as<float, 3, 4>());
  g.Build({{"y", MatMul(a, fixed)}, {"ids", ids}});
#ifdef FAULT
  FAULT;
#endif
}

}  // namespace frieze::graph
