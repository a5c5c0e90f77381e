// The functions of a GraphDef, and how a call to one is replaced by its nodes.

#ifndef FRIEZE_LOADERS_TENSORFLOW_INLINE_H_
#define FRIEZE_LOADERS_TENSORFLOW_INLINE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "frieze/tensorflow.pb.h"
#include "loaders/custom.h"

namespace frieze::tensorflow {

// A function with its attributes filled in, and its edges spelt as in any GraphDef.
struct Function {
  GraphDef graph;  // Its first nodes are Placeholders, one for each argument.
  int argument_count = 0;
  std::vector<std::string> results;
  std::vector<std::string> controls;  // Nodes that run even if no result needs them.
};

// Borrows the functions and the entries. It gives out only so many nodes and bytes in all, because
// a few functions that each call the next twice, or pass an attribute on twice, would fill any
// memory.
class Library {
 public:
  Library(const FunctionDefLibrary& functions, const CustomEntries& custom);

  const CustomEntries& custom() const { return custom_; }

  // The names of its nodes start with `prefix`.
  absl::StatusOr<Function> Instantiate(const NameAttrList& function, std::string_view prefix);

  // Appends the nodes of each function that is called, named "call/node", and turns the call into
  // an IdentityN of its results, or a NoOp if it has none. They wait for whatever the call waited
  // for, and it waits for the function's control results. An argument is an Identity. Branches and
  // loops keep their functions. A call that cannot be inlined stays, and has a `CallFault`.
  void InlineCalls(GraphDef& graph);

  // Whether the node is an Assert, or names a function that may come to one.
  bool MayAssert(const NodeDef& node) const;

 private:
  // The nodes that it comes to with its calls, found without making them. It stops past the limit.
  int64_t InlinedSize(const FunctionDef& function, int depth);
  // Comes before any copy that an instance is given.
  absl::Status Spend(size_t bytes);
  // Replaces each placeholder among the nodes' attributes by the call's attribute of that name.
  absl::Status FillIn(GraphDef& graph, const NameAttrList& call);

  const CustomEntries& custom_;
  absl::flat_hash_map<std::string_view, const FunctionDef*> functions_;
  absl::flat_hash_set<std::string_view> asserting_ = {"Assert"};
  absl::flat_hash_map<const FunctionDef*, int64_t> sizes_;
  int64_t nodes_given_ = 0;
  size_t bytes_given_ = 0;
};

absl::Status CallFault(const NodeDef& node);

}  // namespace frieze::tensorflow

#endif  // FRIEZE_LOADERS_TENSORFLOW_INLINE_H_
