// What an op's Rules see.
//
// Rules state relations among a node's inputs and outputs, and a relation informs whichever side is
// less well known. The same Rules serve twice: over symbols, to check a graph, and over numbers, to
// size the outputs of a run. They are run again whenever more becomes known, so they are plain code
// that does what it can now and leaves the rest:
//
//   void Transpose::Rules(Solver& s) const {
//     const Fact x = s.input(0), y = s.output(0);
//     s.Equal(y.dtype(), x.dtype());
//     s.Equal(y.rank(), x.rank());
//     s.Given(x.rank(), [&](int rank) {
//       for (int i = 0; i < rank; ++i) s.Equal(y.dim(i), x.dim(rank - 1 - i));
//     });
//   }
//
// Given concrete inputs, Rules must settle each output's dtype and whole shape, unless the kernel
// `makes_outputs`, and must refuse whatever sizes the kernel cannot take.
//
// After the first failure nothing has any effect and no Given fires, but the code goes on: test the
// result of Require or Equal before indexing with what it checked.

#ifndef FRIEZE_INFERENCE_SOLVER_H_
#define FRIEZE_INFERENCE_SOLVER_H_

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/edge.h"
#include "core/shapes.h"
#include "core/status.h"
#include "frieze/tensor.h"
#include "inference/dim.h"
#include "inference/real.h"
#include "inference/summary.h"

namespace frieze {

class Facts;
class Op;
class Solver;
struct Origin;

// The parts of a fact, as things to equate or to wait for.
struct DTypeTerm {
  Edge edge;
};
struct ShapeTerm {
  Edge edge;
};
struct RankTerm {
  Edge edge;
  Dim offset = 0;

  RankTerm operator+(const Dim& more) const { return {edge, offset + more}; }
  RankTerm operator-(const Dim& less) const { return {edge, offset - less}; }
};

// What is known of one tensor. Of an absent optional input or output nothing is known, and whatever
// is said of it is dropped.
class Fact {
 public:
  Fact(Solver& solver, Edge edge) : solver_(&solver), edge_(edge) {}

  bool present() const { return edge_ != Edge::kNone; }

  DTypeTerm dtype() const { return {edge_}; }  // Given makes it a DType,
  RankTerm rank() const { return {edge_}; }    // an int,
  ShapeTerm shape() const { return {edge_}; }  // and Dims, as soon as the rank is known.

  // One size; a negative axis counts from the end. Unknown while the rank is. An axis that the
  // tensor lacks is a failure.
  Dim dim(int64_t axis) const;
  // The number of elements.
  Dim size() const;

  // The elements of an integer or bool tensor, in row-major order: as numbers if all are known, or
  // as Dims, of which some may be Unknown, if the tensor is small or constant. Both are empty for
  // an absent input, and a failure for another dtype.
  std::optional<std::vector<int64_t>> ints() const;
  std::optional<Dims> elements() const;
  // The whole tensor, of any dtype, if it is known.
  std::optional<Tensor> tensor() const;

  // These two say nothing on concrete inputs. The first is for a small float32 tensor.
  std::optional<std::vector<Real>> reals() const;
  std::optional<Extremes> extremes() const;

 private:
  friend class Solver;

  Solver* solver_;
  Edge edge_;
};

class Solver {
 public:
  // `origin` may be null, as it is for concrete facts.
  Solver(Facts& facts, const Op& op, std::span<const Edge> inputs, std::span<const Edge> outputs,
         const Origin* origin, std::span<const std::shared_ptr<const Graph>> bodies = {})
      : facts_(facts),
        op_(op),
        inputs_(inputs),
        outputs_(outputs),
        origin_(origin),
        bodies_(bodies) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_input(int i) const { return i < input_count() && inputs_[i] != Edge::kNone; }

  Fact input(int i);  // A failure if it is absent.
  Fact optional_input(int i);
  Fact output(int i);

  // ---- Relations. Each returns false if the node has failed, now or earlier.

  bool Equal(DTypeTerm a, DTypeTerm b);
  bool Equal(DTypeTerm a, std::optional<DType> b);  // Says nothing if `b` is empty.
  bool Equal(const RankTerm& a, const RankTerm& b);
  bool Equal(const RankTerm& a, const Dim& b);
  bool Equal(ShapeTerm a, ShapeTerm b);
  bool Equal(ShapeTerm a, const Dims& b);

  // `what` completes "NODE needs ..., but gets A and B", as in "equal sizes on axis ", 2.
  template <class... Parts>
  bool Equal(const Dim& a, const Dim& b, const Parts&... what) {
    return Equate(a, b, [&] { return Cat(what...); });
  }

  // `problem` completes a sentence that starts with the node's name, and gives the offending
  // values: "needs a stride above 0, but gets ", stride. It may hold Dims. A condition that is
  // neither true nor false joins the model's contract, or is left to run time.
  template <class... Parts>
  bool Require(const Condition& condition, const Parts&... problem) {
    return Demand(condition, [&] { return Cat(problem...); });
  }
  // Require(x.dtype(), IsInteger, "integer indices") fails with "needs ..., but gets float32".
  bool Require(DTypeTerm dtype, bool (*accepts)(DType), std::string_view what);

  // Calls the last argument with the values of the others if all are known, and says whether it
  // did. Besides the three terms above, it takes a Dim (giving an int64_t) and any std::optional.
  // Wait for as little as will do, usually a rank and axes, and state equations inside.
  template <class... Args>
  bool Given(const Args&... args) {
    return GivenFirst(std::tie(args...), std::make_index_sequence<sizeof...(Args) - 1>());
  }

  // ---- Questions.

  // Whether it can be proved. `false` does not mean that its opposite can.
  bool Knows(const Condition& condition);
  // The same, but a condition on input sizes that all ordinary ones meet, such as N >= 1, may be
  // taken on trust. A run that breaks it gets a plan made without it.
  bool Assume(const Condition& condition);

  // Lists an assumption that tells the reader something, but that nothing here rests on.
  void Suppose(const Condition& condition);

  // ---- Common relations.

  // An axis in [-rank, rank), counted from 0.
  std::optional<int> Axis(int64_t axis, int rank);
  // NumPy's broadcasting. For the shapes of whole tensors the second form also runs backwards.
  Dim Broadcast(const Dim& a, const Dim& b, int axis);
  Dims Broadcast(const Dims& a, const Dims& b);
  void Broadcast(std::span<const Fact> inputs, Fact output);
  // The elements of `indices` lie within an axis of this size. The kernel checks that too, so this
  // only puts in the contract what is known of them beforehand.
  void RequireIndices(Fact indices, const Dim& size, bool from_end);
  // A size in [0, most] that only the kernel can find.
  Dim DataDependent(const Dim& most);

  // ---- Following shape arithmetic, which matters only over symbols. Call these last.

  // The elements of a small integer or bool output.
  void SetElements(Fact output, const Dims& elements);
  // Each element of output 0 is `f` of the inputs' elements at its position, after broadcasting.
  // `f` may give Unknown. A bool is 0 or 1: see Condition::truth.
  void Map(absl::FunctionRef<Dim(std::span<const Dim>)> f);
  // Each element of each output is a copy of an element of these inputs, or of any input if none is
  // listed, or is zero. The solver finds which by running the op's kernel on int32 labels, so Bind
  // must take its dtype from the Binder.
  void Moves(std::initializer_list<int> inputs = {}) { Moves(std::span(inputs)); }
  void Moves(std::span<const int> inputs);
  // Output 0 has all the elements of input 0, and no others.
  void KeepsValues();
  void SetExtremes(Fact output, const std::optional<Extremes>& extremes);
  // The same as SetElements and Map, for floats that come from sizes. Only if an input has some.
  bool has_reals() const;
  void SetReals(Fact output, std::vector<Real> reals);
  void MapReals(absl::FunctionRef<Real(std::span<const Real>)> f);
  // Whether the facts are numbers. Rules that compute elements by hand skip that work if so, since
  // reading an input's elements makes the runtime watch it for changes.
  bool concrete() const;

  // ---- Values of any kind. On concrete inputs, only the kind of a sequence is known.

  Summary Summarize(int input);
  Summary Sequence(int input);  // The same, but a failure if it is anything else.
  void Assign(int output, const Summary& summary);
  bool gives_tensor(int output) const;  // Whether a reader has found the output to be one.

  // ---- Bodies, which rules see only over symbols.

  int body_count() const { return static_cast<int>(bodies_.size()); }
  const Graph& body(int i) const;
  int depth() const;  // How many bodies this node is inside.
  // Solves a body for these inputs, knowing that it `runs`, and gives its outputs; or nothing, if
  // it has a conflict. That has no effect on this node until the body is adopted.
  std::optional<std::vector<Summary>> TryBody(int i, const std::vector<Summary>& inputs,
                                              const Condition& runs);
  // Requires, wherever the body runs, what its last try did. That is the one that gets compiled.
  // Returns what it requires.
  Condition AdoptBody(int i, const Condition& runs);
  // Of one output of a body's last try, even if that had a conflict.
  std::optional<DType> BodyDType(int i, int output) const;

  // ---- For whoever drives the rules.

  // Runs the op's Rules and, over symbols, its kernel too if all its inputs are small and known.
  void Solve();
  bool failed() const { return !status_.ok(); }
  const absl::Status& status() const { return status_; }
  const Dims& culprits() const { return culprits_; }  // The sizes in conflict.
  bool unchecked() const { return unchecked_; }       // A requirement is left to run time.
  bool waiting() const { return waiting_; }           // More knowledge might take it further.

 private:
  friend class Fact;
  using Message = absl::FunctionRef<std::string()>;

  bool Fail(std::string_view problem, Dims culprits = {});
  bool Equate(const Dim& a, const Dim& b, Message what);
  bool Demand(const Condition& condition, Message problem);
  bool Accept(const Condition& condition, int source);
  bool SetRank(Edge edge, int64_t rank);
  bool SetDim(Edge edge, int axis, const Dim& value);
  Fact TensorFact(Edge edge);
  std::string Describe(Edge edge) const;
  bool IsOutput(Edge edge) const;
  bool InputsAreSmallConstants();
  void EvaluateKernel();
  std::optional<Shape> SmallShape(Edge edge);
  template <class T, class Read>
  std::optional<std::vector<T>> Mapped(const Read& read,
                                       absl::FunctionRef<T(std::span<const T>)> f);
  template <class T, class Read>
  std::optional<std::vector<std::vector<T>>> Moved(std::span<const int> inputs, const Read& read,
                                                   T zero);

  std::optional<DType> Known(DTypeTerm term);
  std::optional<int> Known(const RankTerm& term);
  std::optional<Dims> Known(ShapeTerm term);
  std::optional<int64_t> Known(const Dim& dim);
  template <class T>
  const std::optional<T>& Known(const std::optional<T>& value) {
    return value;
  }

  template <class Tuple, size_t... kIndices>
  bool GivenFirst(const Tuple& args, std::index_sequence<kIndices...> /*indices*/) {
    return [&](const auto&... known) {
      const bool ready = !failed() && (known && ...);
      if (ready) std::get<sizeof...(kIndices)>(args)(*known...);
      waiting_ |= !ready;
      return ready;
    }(Known(std::get<kIndices>(args))...);
  }

  Facts& facts_;
  const Op& op_;
  std::span<const Edge> inputs_;
  std::span<const Edge> outputs_;
  const Origin* origin_;
  std::span<const std::shared_ptr<const Graph>> bodies_;

  absl::Status status_;
  Dims culprits_;
  bool unchecked_ = false;
  bool waiting_ = false;
  int extents_ = 0;  // Calls of DataDependent so far.
};

}  // namespace frieze

#endif  // FRIEZE_INFERENCE_SOLVER_H_
