// What an op's Gradient sees. It adds ordinary nodes, which can be differentiated in their turn:
//
//   void Softmax::Gradient(Backward& g) const {
//     g.Give(0, g.y() * (g.dy() - g.Sum(g.dy() * g.y(), {axis})));
//   }
//
// The ranks of the node's tensors are known, but their sizes may not be. An input that is wanted,
// and is neither given a gradient nor stopped, is an error. So a rule refuses by doing nothing.

#ifndef FRIEZE_OPS_BACKWARD_H_
#define FRIEZE_OPS_BACKWARD_H_

#include <optional>
#include <utility>
#include <vector>

#include "inference/builder.h"
#include "ops/compose.h"

namespace frieze {

class Backward : public Builder {
 public:
  // Adds to a graph the gradients of some of its edges, as passes/gradient.h does.
  using Differentiator = EdgesOr (*)(Graph&, const Edges& of, const Edges& seeds, const Edges& wrt);

  // `dy` has the gradient of each output, or kNone.
  Backward(Builder builder, Edges dy, std::vector<bool> wanted, Differentiator differentiate)
      : Builder(std::move(builder)),
        differentiate(differentiate),
        dy_(std::move(dy)),
        wanted_(std::move(wanted)),
        dx_(wanted_.size()) {}

  // The inputs, the outputs, and the outputs' gradients, which are zeros where there are none.
  Wire x(int i = 0) { return {this, input(i)}; }
  Wire y(int i = 0) { return {this, output(i)}; }
  Wire dy(int i = 0) { return has_dy(i) ? Wire{this, dy_[i]} : Zeros(y(i)); }
  bool has_dy(int i) const { return i < std::ssize(dy_) && dy_[i] != Edge::kNone; }
  bool wants(int i) const { return i < std::ssize(wanted_) && wanted_[i]; }

  // ---- Ways to give the gradient of input `i`. They do nothing unless it is wanted.

  // It has the input's elements, in any shape.
  void Give(int i, Edge gradient);
  // It is in a shape that the input was broadcast to.
  void GiveBroadcast(int i, Wire gradient);
  void Stop(int i) { Give(i, Edge::kNone); }
  // For an op whose output holds only zeros and copies of input 0's elements, when it is run on
  // these inputs. Which is which is found by running it on their numbers.
  void GiveMoved(Edges inputs);
  void GiveMoved() { GiveMoved(inputs()); }

  // ---- Common nodes.

  Wire Make(Op op, Edges inputs) { return {this, Add(std::move(op), std::move(inputs))}; }
  Wire Sizes(Edge x);
  Wire Zeros(Edge like);
  // These keep the axes, at size 1.
  Wire Sum(Edge x, const std::vector<int64_t>& axes);
  Wire Mean(Edge x, const std::vector<int64_t>& axes);
  // A flat tensor with as many elements as `like`, each the sum of the `values` that have its
  // number in `places`. A negative place is none.
  Wire Collect(Edge values, Edge places, Edge like);
  // The axes of `x` from this one on.
  std::vector<int64_t> AxesFrom(int64_t axis, Edge x) const;

  // For whoever drives the rule: what input `i` was given, if anything.
  const std::optional<Edge>& given(int i) const { return dx_[i]; }

  const Differentiator differentiate;
  absl::Status failure;  // A rule may say why it refuses.

 private:
  Edges dy_;
  std::vector<bool> wanted_;
  std::vector<std::optional<Edge>> dx_;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_BACKWARD_H_
