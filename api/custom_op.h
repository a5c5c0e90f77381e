#ifndef FRIEZE_API_CUSTOM_OP_H_
#define FRIEZE_API_CUSTOM_OP_H_

#include "frieze/custom_op.h"
#include "loaders/custom.h"

namespace frieze {

struct Attributes::State {
  CustomAttributes by_name;
};

// The entry that turns a node into an op whose rules and kernel are the user's two functions.
absl::StatusOr<CustomEntry> EntryOf(CustomOp op);

}  // namespace frieze

#endif  // FRIEZE_API_CUSTOM_OP_H_
