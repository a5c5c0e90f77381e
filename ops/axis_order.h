// Orders of axes, as a Transpose has them: item i of the result is item order[i] of the original.

#ifndef FRIEZE_OPS_AXIS_ORDER_H_
#define FRIEZE_OPS_AXIS_ORDER_H_

#include <cstdint>
#include <vector>

#include "core/shapes.h"

namespace frieze {

// The order may leave items out.
template <class Items>
Items Permuted(const Items& items, Ints order) {
  Items permuted;
  permuted.reserve(order.size());
  for (const int64_t axis : order) permuted.push_back(items[axis]);
  return permuted;
}

// The order that undoes this one.
inline std::vector<int64_t> InverseOrder(Ints order) {
  std::vector<int64_t> inverse(order.size());
  for (int64_t axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return inverse;
}

}  // namespace frieze

#endif  // FRIEZE_OPS_AXIS_ORDER_H_
