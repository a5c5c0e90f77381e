// Optionals, which hold a tensor, a sequence or nothing; and maps.

#ifndef FRIEZE_OPS_CONTAINERS_H_
#define FRIEZE_OPS_CONTAINERS_H_

#include <optional>
#include <string_view>

#include "core/graph.h"
#include "core/op.h"

namespace frieze {

struct Summary;

// The summary of an optional is that of its element, but for its kind. So its length tells a
// tensor, which has none, from a sequence.
bool HoldsTensor(const Summary& optional);

// An optional that holds input 0, or nothing if that is absent. An optional is passed on.
struct MakeOptional {
  Declared element = {};  // What is promised of it, if the input does not tell.

  std::string_view name() const { return "MakeOptional"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// ---- To these two, a tensor or a sequence is an optional that holds it.

struct OptionalHasElement {
  std::string_view name() const { return "OptionalHasElement"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Fails a run in which there is none.
struct OptionalElement {
  std::string_view name() const { return "OptionalElement"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// The keys of a map and its values, as two vectors in no special order.
struct MapEntries {
  DType key_dtype;

  std::string_view name() const { return "MapEntries"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_CONTAINERS_H_
