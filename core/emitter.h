#ifndef FRIEZE_CORE_EMITTER_H_
#define FRIEZE_CORE_EMITTER_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/edge.h"
#include "core/op.h"
#include "core/weight.h"

namespace frieze {

struct Origin;

// Adds the nodes that stand for one node of a file. It knows neither shapes nor dtypes, so a
// composition written against it serves both loaders, and passes too.
class Emitter {
 public:
  Emitter(Graph& graph, std::shared_ptr<const Origin> origin)
      : graph_(graph), origin_(std::move(origin)) {}
  virtual ~Emitter() = default;

  Edge Add(Op op, Edges inputs) { return Add(std::move(op), std::move(inputs), 1)[0]; }
  virtual Edges Add(Op op, Edges inputs, int output_count, Bodies bodies = {});

  // Adds a copy of each node of a tidy graph, which keep their own origins. Returns its outputs.
  Edges Inline(const Graph& graph, const Edges& inputs);

  // The nodes added from now on stand for this node of the file.
  const std::shared_ptr<const Origin>& origin() const { return origin_; }
  void SetOrigin(std::shared_ptr<const Origin> origin) { origin_ = std::move(origin); }

  Edge AddConstant(Weight weight);
  Edge AddConstant(Tensor tensor);
  Edge AddInt(int64_t value);                        // An int64 scalar.
  Edge AddInts(const std::vector<int64_t>& values);  // An int64 vector.

 protected:
  Graph& graph_;
  std::shared_ptr<const Origin> origin_;
};

}  // namespace frieze

#endif  // FRIEZE_CORE_EMITTER_H_
