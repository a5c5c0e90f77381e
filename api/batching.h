// Running several requests as one, for the front ends. Like api/tooling.h, it throws Error.

#ifndef FRIEZE_API_BATCHING_H_
#define FRIEZE_API_BATCHING_H_

#include <memory>
#include <string>
#include <vector>

#include "frieze/session.h"

namespace frieze {

class Guard;

namespace tooling {

// Whether a model's rows, along the first axis of each input and output, leave one another alone.
class RowProof {
 public:
  explicit RowProof(const Model& model);

  bool holds() const { return guard_ != nullptr; }
  const std::string& obstacle() const { return obstacle_; }  // If it does not.

  // Whether it holds for inputs of these shapes, which the model accepts, in the order of
  // Model::inputs. Each part of a batch must be covered, and so must the whole.
  bool Covers(const std::vector<Shape>& shapes) const;

 private:
  std::shared_ptr<const Guard> guard_;
  std::string obstacle_;
};

// The inputs that the session needs, in its order. It throws as Run would before its first kernel.
std::vector<NamedValue> Admitted(const Session& session, const std::vector<NamedValue>& inputs);

// As Session::Run, but on this thread only.
Outputs RunAlone(const Session& session, const std::vector<NamedValue>& inputs,
                 const RunOptions& options);

// Along the first axis, which is the only one where they may differ.
Tensor JoinRows(const std::vector<Tensor>& parts);
// It shares the elements of `whole`.
Tensor SomeRows(const Tensor& whole, int64_t first, int64_t count);

}  // namespace tooling
}  // namespace frieze

#endif  // FRIEZE_API_BATCHING_H_
