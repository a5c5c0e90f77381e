// Relations among dtypes, ranks and sizes.

#include "inference/solver.h"

#include <algorithm>

#include "core/dtypes.h"
#include "core/op.h"
#include "inference/facts.h"

namespace frieze {
namespace {

constexpr std::string_view kUndefinedSizes =
    "has sizes whose arithmetic overflows or divides by zero";

}  // namespace

Dim Fact::dim(int64_t axis) const {
  const std::optional<int> rank = solver_->Known(this->rank());
  if (!rank || solver_->failed()) return Dim::Unknown();
  if (axis < -*rank || axis >= *rank) {
    solver_->Fail(
        Cat("needs an axis ", axis, " in ", solver_->Describe(edge_), ", whose rank is ", *rank));
    return Dim::Unknown();
  }
  return solver_->facts_.Read(edge_, WrapAxis(axis, *rank));
}

Dim Fact::size() const {
  const std::optional<Dims> dims = solver_->Known(shape());
  return dims ? Product(*dims) : Dim::Unknown();
}

Fact Solver::input(int i) {
  if (!has_input(i)) Fail(Cat("lacks its input ", i));
  return optional_input(i);
}

Fact Solver::optional_input(int i) { return TensorFact(has_input(i) ? inputs_[i] : Edge::kNone); }

Fact Solver::output(int i) { return TensorFact(i < output_count() ? outputs_[i] : Edge::kNone); }

Fact Solver::TensorFact(Edge edge) {
  if (edge != Edge::kNone) {
    std::optional<ValueKind>& kind = facts_[edge].kind;
    if (!kind) kind = ValueKind::kTensor;
    if (kind != ValueKind::kTensor) {
      Fail(Cat("needs a tensor as ", Describe(edge), ", but gets a value of kind ", Name(*kind)));
    }
  }
  return {*this, edge};
}

bool Solver::concrete() const { return facts_.stance() == Stance::kConcrete; }

bool Solver::IsOutput(Edge edge) const {
  // A node's outputs are numbered consecutively.
  return !outputs_.empty() && outputs_.front() <= edge && edge <= outputs_.back();
}

std::string Solver::Describe(Edge edge) const {
  if (IsOutput(edge)) return Cat("output ", Index(edge) - Index(outputs_.front()));
  return Cat("input ", std::find(inputs_.begin(), inputs_.end(), edge) - inputs_.begin());
}

bool Solver::Fail(std::string_view problem, Dims culprits) {
  if (!failed()) {
    status_ = InvalidInput(problem);
    culprits_ = std::move(culprits);
  }
  return false;
}

std::optional<DType> Solver::Known(DTypeTerm term) {
  return term.edge == Edge::kNone ? std::nullopt : facts_[term.edge].dtype;
}

std::optional<int> Solver::Known(const RankTerm& term) {
  if (term.edge == Edge::kNone || !facts_[term.edge].rank) return std::nullopt;
  const std::optional<int64_t> rank = Known(term.offset + *facts_[term.edge].rank);
  if (!rank) return std::nullopt;
  return static_cast<int>(std::clamp<int64_t>(*rank, INT32_MIN, INT32_MAX));
}

std::optional<Dims> Solver::Known(ShapeTerm term) {
  const std::optional<int> rank = Known(RankTerm{term.edge});
  if (!rank) return std::nullopt;
  Dims dims;
  dims.reserve(*rank);
  for (int axis = 0; axis < *rank; ++axis) dims.push_back(facts_.Read(term.edge, axis));
  return dims;
}

std::optional<int64_t> Solver::Known(const Dim& dim) {
  return facts_.knowledge().Simplify(dim).constant();
}

bool Solver::Equal(DTypeTerm a, DTypeTerm b) {
  const std::optional<DType> first = Known(a);
  const std::optional<DType> second = Known(b);
  if (first && second && first != second) {
    return Fail(Cat("needs ", Describe(a.edge), " and ", Describe(b.edge),
                    " to have one dtype, but gets ", *first, " and ", *second));
  }
  return Equal(a, second) && Equal(b, first);
}

bool Solver::Equal(DTypeTerm a, std::optional<DType> b) {
  if (failed() || !b || a.edge == Edge::kNone) return !failed();
  const std::optional<DType> known = Known(a);
  if (!known) facts_.SetDType(a.edge, *b);
  if (!known || known == b) return true;
  return Fail(Cat("needs ", *b, " as ", Describe(a.edge), ", but gets ", *known));
}

bool Solver::Require(DTypeTerm dtype, bool (*accepts)(DType), std::string_view what) {
  const std::optional<DType> known = Known(dtype);
  if (known && !accepts(*known)) return Fail(Cat("needs ", what, ", but gets ", *known));
  return !failed();
}

bool Solver::SetRank(Edge edge, int64_t rank) {
  if (failed() || edge == Edge::kNone) return !failed();
  if (const std::optional<int> known = facts_[edge].rank) {
    if (*known == rank) return true;
    return Fail(Cat("needs rank ", rank, " in ", Describe(edge), ", but gets rank ", *known,
                    " (shape ", *facts_.shape(edge), ")"));
  }
  if (rank < 0) return Fail(Cat("would give ", Describe(edge), " the rank ", rank));
  if (rank > kMaxRank) {
    status_ = NotSupported("needs rank ", rank, ", which is above the limit of ", kMaxRank);
    return false;
  }
  facts_.inferred_backwards |= !IsOutput(edge) && !facts_[edge].is_input;
  facts_.SetRank(edge, static_cast<int>(rank));
  return true;
}

bool Solver::Equal(const RankTerm& a, const Dim& b) {
  if (const std::optional<int64_t> rank = Known(b - a.offset)) return SetRank(a.edge, *rank);
  if (a.edge == Edge::kNone) return !failed();
  waiting_ = true;
  const std::optional<int> rank = facts_[a.edge].rank;
  return !rank || Equal(a.offset + *rank, b, "ranks that agree");
}

bool Solver::Equal(const RankTerm& a, const RankTerm& b) {
  if (const std::optional<int> rank = Known(RankTerm{b.edge})) return Equal(a, b.offset + *rank);
  if (const std::optional<int> rank = Known(RankTerm{a.edge})) return Equal(b, a.offset + *rank);
  return !failed();
}

bool Solver::Equal(ShapeTerm a, ShapeTerm b) {
  if (IsOutput(b.edge)) std::swap(a, b);  // Filling the output's cells needs no placeholders.
  if (const std::optional<Dims> dims = Known(b)) return Equal(a, *dims);
  if (const std::optional<Dims> dims = Known(a)) return Equal(b, *dims);
  return !failed();
}

bool Solver::Equal(ShapeTerm a, const Dims& b) {
  if (!SetRank(a.edge, static_cast<int64_t>(b.size())) || a.edge == Edge::kNone) return !failed();
  for (size_t axis = 0; axis < b.size(); ++axis) {
    if (!SetDim(a.edge, static_cast<int>(axis), b[axis])) return false;
  }
  return true;
}

bool Solver::SetDim(Edge edge, int axis, const Dim& value) {
  if (!facts_.IsEmpty(edge, axis)) {
    return Equal(facts_.Read(edge, axis), value, "a matching size on axis ", axis, " of ",
                 Describe(edge));
  }
  const Dim simple = facts_.knowledge().Simplify(value);
  if (simple.is_undefined()) return Fail(kUndefinedSizes);
  if (simple.constant().value_or(0) < 0) {
    return Fail(Cat("would give ", Describe(edge), " the size ", simple, " on axis ", axis));
  }
  if (simple.is_unknown()) return waiting_ = true;
  facts_.inferred_backwards |= !IsOutput(edge);
  facts_.Fill(edge, axis, simple, origin_);
  return true;
}

bool Solver::Equate(const Dim& a, const Dim& b, Message what) {
  if (failed() || Same(a, b)) return !failed();
  const Dim left = facts_.knowledge().Simplify(a);
  const Dim right = facts_.knowledge().Simplify(b);
  if (left.is_undefined() || right.is_undefined()) {
    return Fail(kUndefinedSizes);
  }
  const int source = Mentions(left) & kPlaceholder ? right.source() : left.source();
  if (Accept(left == right, source)) return true;
  const std::string needed = what();
  return Fail(
      Cat("needs ", needed.empty() ? "equal sizes" : needed, ", but gets ", left, " and ", right),
      {left, right});
}

bool Solver::Demand(const Condition& condition, Message problem) {
  if (failed()) return false;
  if (condition.truth().is_undefined()) {
    return Fail(kUndefinedSizes);
  }
  return Accept(condition, condition.truth().source()) || Fail(problem(), {condition.truth()});
}

// Makes the condition hold if it can: by solving for a placeholder, by adding to the contract, or
// by leaving it to run time. Returns false if it cannot hold.
bool Solver::Accept(const Condition& condition, int source) {
  Knowledge& knowledge = facts_.knowledge();
  const Dim truth = knowledge.Simplify(condition.truth());
  if (truth.constant()) return truth.offset() != 0;
  const Atom* atom = AsAtom(truth);
  if (atom && atom->kind == Atom::kAnd) {
    return std::all_of(atom->args.begin(), atom->args.end(),
                       [&](const Dim& part) { return Accept(Condition(part), source); });
  }
  if (atom && atom->kind == Atom::kIsZero) {
    if (const std::optional<Edge> edge = facts_.Resolve(atom->args[0], source, origin_)) {
      facts_.inferred_backwards |= !IsOutput(*edge);
      return true;
    }
  }
  if (atom == nullptr || atom->mentions != kInputSize) return unchecked_ = waiting_ = true;
  if (!knowledge.Learn(Condition(truth))) return false;
  facts_.contract.push_back({Condition(truth), origin_});
  return true;
}

bool Solver::Knows(const Condition& condition) {
  const std::optional<bool> proved = facts_.knowledge().Prove(condition);
  waiting_ |= !proved;
  return proved.value_or(false);
}

bool Solver::Assume(const Condition& condition) {
  Knowledge& knowledge = facts_.knowledge();
  const Condition simple(knowledge.Simplify(condition.truth()));
  if (failed() || facts_.stance() != Stance::kAssuming || Mentions(simple.truth()) != kInputSize) {
    return Knows(simple);
  }
  if (!knowledge.Learn(simple)) return false;
  facts_.assumptions.push_back({simple, origin_});
  return true;
}

void Solver::Suppose(const Condition& condition) {
  const Condition simple(facts_.knowledge().Simplify(condition.truth()));
  if (failed() || facts_.stance() != Stance::kAssuming || Mentions(simple.truth()) != kInputSize)
    return;
  facts_.assumptions.push_back({simple, origin_});
}

std::optional<int> Solver::Axis(int64_t axis, int rank) {
  if (axis >= -rank && axis < rank) return WrapAxis(axis, rank);
  Fail(Cat("gets a bad axis: axis ", axis, " is out of range for rank ", rank));
  return std::nullopt;
}

Dim Solver::Broadcast(const Dim& a, const Dim& b, int axis) {
  if (Same(a, b) || b.constant() == 1) return a;
  if (a.constant() == 1) return b;
  if (!Accept(a == b || a == 1 || b == 1, -1)) {
    Fail(Cat("needs sizes that broadcast on axis ", axis, ", but gets ", a, " and ", b), {a, b});
  }
  // Whatever the other is, a size that is not 1 is the result.
  if (Knows(a != 1)) return a;
  if (Knows(b != 1)) return b;
  return facts_.knowledge().Simplify(Apply(Atom::kBroadcast, {a, b}));
}

Dims Solver::Broadcast(const Dims& a, const Dims& b) {
  const size_t rank = std::max(a.size(), b.size());
  const auto padded = [rank](const Dims& dims, size_t axis) {
    return axis + dims.size() < rank ? Dim(1) : dims[axis + dims.size() - rank];
  };
  Dims result;
  result.reserve(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    result.push_back(Broadcast(padded(a, axis), padded(b, axis), static_cast<int>(axis)));
  }
  return result;
}

void Solver::Broadcast(std::span<const Fact> inputs, Fact output) {
  Dims known;
  std::vector<Fact> unranked;
  for (const Fact& input : inputs) {
    if (const std::optional<Dims> dims = Known(input.shape())) {
      known = Broadcast(known, *dims);
    } else if (input.present()) {
      unranked.push_back(input);
    }
  }
  if (unranked.empty()) {
    Equal(output.shape(), known);
    return;
  }
  // Backwards: if the others are too short to give the output its rank, the last one has that rank,
  // and has the output's size wherever they have none or 1.
  const std::optional<Dims> result = Known(output.shape());
  if (unranked.size() > 1 || !result || (result->size() <= known.size() && !known.empty())) return;
  if (!Equal(unranked[0].rank(), result->size())) return;
  Broadcast(inputs, output);
}

Dim Solver::DataDependent(const Dim& most) {
  if (concrete() || outputs_.empty() || (bodies_.empty() && InputsAreSmallConstants()))
    return Dim::Unknown();
  return facts_.ExtentOf(outputs_[0], extents_++, facts_.knowledge().Simplify(most), origin_);
}

void Solver::Solve() {
  op_.Rules(*this);
  if (!failed() && !concrete() && bodies_.empty()) EvaluateKernel();
}

}  // namespace frieze
