// The rules of the sequence ops. Items are not known on concrete inputs, so the kernels, which are
// in sequence_kernels.cc, check them.

#include "ops/sequence.h"

#include <algorithm>

#include "core/dtypes.h"
#include "inference/solver.h"

namespace frieze {
namespace {

// The one element of an input, or `otherwise` if it is absent.
Dim OneInteger(Solver& s, Fact input, std::string_view what, const Dim& otherwise = 0) {
  if (!input.present()) return otherwise;
  s.Require(input.dtype(), IsInteger, Cat("an integer ", what));
  s.Equal(input.size(), 1, "one element as its ", what);
  const std::optional<Dims> elements = s.concrete() ? std::nullopt : input.elements();
  return elements && elements->size() == 1 ? (*elements)[0] : Dim::Unknown();
}

// A position or a length that is not known is bad data, like an index, and not a missing check.
template <class... Parts>
void RequireIfKnown(Solver& s, const Condition& condition, const Parts&... problem) {
  if (condition.truth().is_known()) s.Require(condition, problem...);
}

Dim LengthIn(Solver& s, Fact input) {
  Dim length = OneInteger(s, input, "length");
  RequireIfKnown(s, length >= 0, "gets the length ", length);
  return length;
}

// What the pattern in input `i` promises.
std::optional<Dims> PromisedShape(Solver& s, int i) {
  const Fact pattern = s.optional_input(i);
  s.Require(pattern.dtype(), IsInteger, "integer sizes for its items");
  std::optional<Dims> promised;
  if (s.concrete()) return promised;
  s.Given(pattern.rank(), pattern.elements(), [&](int rank, Dims sizes) {
    if (rank != 1) return;
    for (Dim& size : sizes) {
      if (!s.Knows(size >= 0)) size = Dim::Unknown();
    }
    promised = std::move(sizes);
  });
  return promised;
}

// What is known of a shape that is both. The kernel finds out if none is.
std::optional<Dims> Both(std::optional<Dims> a, const std::optional<Dims>& b) {
  if (!a) return b;
  for (size_t i = 0; b && b->size() == a->size() && i < a->size(); ++i) {
    if ((*a)[i].is_unknown()) (*a)[i] = (*b)[i];
  }
  return a;
}

// The sequence, once it also holds tensors like `items`.
Summary Holding(Solver& s, Summary sequence, const Summary& items) {
  if (sequence.dtype && items.dtype) {
    s.Require(sequence.dtype == items.dtype, "puts ", *items.dtype, " into a sequence of ",
              *sequence.dtype);
  }
  if (!sequence.dtype) sequence.dtype = items.dtype;
  sequence.shape = sequence.vacant ? Both(items.shape, sequence.shape)
                                   : Either(sequence, {.shape = items.shape}).shape;
  sequence.vacant = false;
  return sequence;
}

Summary TensorIn(Solver& s, int i) {
  s.input(i);
  return s.Summarize(i);
}

void ReadsAs(Solver& s, const Summary& sequence, std::optional<DType> dtype) {
  if (sequence.dtype && dtype) {
    s.Require(sequence.dtype == dtype, "reads ", *dtype, " from a sequence of ", *sequence.dtype);
  }
  s.Equal(s.output(0).dtype(), dtype ? dtype : sequence.dtype);
}

void RequirePosition(Solver& s, const Dim& position, const Dim& first, const Dim& last,
                     const Dim& length) {
  RequireIfKnown(s, position >= first && position <= last, "gets position ", position,
                 " in a sequence of length ", length);
}

}  // namespace

void MakeSequence::Rules(Solver& s) const {
  s.Assign(0, {.kind = ValueKind::kSequence,
               .dtype = dtype,
               .shape = PromisedShape(s, 1),
               .length = LengthIn(s, s.optional_input(0)),
               .vacant = true});
}

void SplitToSequence::Rules(Solver& s) const {
  const Fact x = s.input(0), sizes = s.optional_input(1);
  s.Require(sizes.dtype(), IsInteger, "integer sizes");
  s.Given(sizes.rank(), [&](int rank) {
    s.Require(rank <= 1, "needs one size or a vector of them, but gets rank ", rank);
  });
  PromisedShape(s, 2);
  Summary pieces = {.kind = ValueKind::kSequence, .dtype = s.Summarize(0).dtype};
  s.Given(x.shape(), [&](Dims shape) {
    const std::optional<int> along = s.Axis(axis, static_cast<int>(shape.size()));
    if (!along) return;
    const Dim total = std::exchange(shape[*along], sizes.present() ? Dim::Unknown() : 1);
    if (!sizes.present()) pieces.length = total;
    s.Given(sizes.rank(), [&](int rank) {
      if (rank != 0) pieces.length = sizes.size();
      const Dim each = rank == 0 ? OneInteger(s, sizes, "size") : Dim::Unknown();
      if (!s.Knows(each > 0)) return;
      pieces.length = CeilDiv(total, each);
      if (s.Knows(total % each == 0)) shape[*along] = each;
    });
    if (!sizes.present() && !keep_dims) shape.erase(shape.begin() + *along);
    pieces.shape = std::move(shape);
  });
  s.Assign(0, pieces);
}

void SequenceLength::Rules(Solver& s) const {
  const Dim length = s.Sequence(0).length;
  s.Assign(0, {ValueKind::kTensor, dtype, Dims()});
  s.SetElements(s.output(0), {length});
}

void SequencePattern::Rules(Solver& s) const {
  s.Sequence(0);
  s.Equal(s.output(0).dtype(), DType::kInt64);
}

void SequenceAt::Rules(Solver& s) const {
  const Dim position = OneInteger(s, s.input(1), "position");
  const std::optional<Dims> pattern = PromisedShape(s, 2);
  if (const Summary whole = s.Summarize(0); passes_tensors && whole.kind == ValueKind::kTensor) {
    return s.Assign(0, whole);
  }
  const Summary sequence = s.Sequence(0);
  const Dim& length = sequence.length;
  RequirePosition(s, position, negative_positions ? -length : 0, length - 1, length);
  ReadsAs(s, sequence, dtype);
  s.Assign(0, {.kind = ValueKind::kTensor,
               .shape = sequence.vacant ? Both(sequence.shape, pattern) : sequence.shape});
}

void JoinSequence::Rules(Solver& s) const {
  const Summary sequence = s.Sequence(0);
  const Fact positions = s.optional_input(1);
  s.Require(positions.dtype(), IsInteger, "integer positions");
  s.Equal(positions.rank(), 1);
  ReadsAs(s, sequence, dtype);
  const Dim count = positions.present() ? positions.size() : sequence.length;
  s.Assign(1, {ValueKind::kTensor, DType::kInt64, Dims{count}});

  std::optional<Dims> pattern = PromisedShape(s, 2);
  if (pattern && !new_axis) {
    const std::optional<int> along = s.Axis(axis, static_cast<int>(pattern->size()));
    if (along) (*pattern)[*along] = Dim::Unknown();
  }
  s.Given(Both(sequence.shape, pattern), [&](Dims shape) {
    const std::optional<int> along = s.Axis(axis, static_cast<int>(shape.size()) + new_axis);
    if (!along) return;
    if (new_axis) shape.insert(shape.begin() + *along, 1);
    shape[*along] *= count;
    s.Assign(0, {.kind = ValueKind::kTensor, .shape = shape});
  });
}

void SequenceWrite::Rules(Solver& s) const {
  const Summary items = many ? s.Sequence(1) : TensorIn(s, 1);
  Summary sequence = Holding(s, s.Sequence(0), items);
  Dim reach = items.length;
  if (!many) {
    reach = OneInteger(s, s.input(2), "position") + 1;
  } else if (s.has_input(2)) {
    s.Require(s.input(2).dtype(), IsInteger, "integer positions");
    s.Equal(s.input(2).rank(), 1);
    reach = Dim::Unknown();
  }

  const Fact grows = s.input(3);
  s.Equal(grows.dtype(), DType::kBool);
  s.Equal(grows.rank(), 0);
  const std::optional<std::vector<int64_t>> flag = s.concrete() ? std::nullopt : grows.ints();
  if (flag != std::vector<int64_t>{0}) {
    sequence.length = flag && reach.is_known() ? Max(sequence.length, reach) : Dim::Unknown();
  }
  s.Assign(0, sequence);
}

void SequenceInsert::Rules(Solver& s) const {
  Summary sequence = Holding(s, s.Sequence(0), TensorIn(s, 1));
  const Dim length = std::exchange(sequence.length, sequence.length + 1);
  RequirePosition(s, OneInteger(s, s.optional_input(2), "position"), -length, length, length);
  s.Assign(0, sequence);
}

void SequenceErase::Rules(Solver& s) const {
  Summary sequence = s.Sequence(0);
  const Dim length = std::exchange(sequence.length, sequence.length - 1);
  RequirePosition(s, OneInteger(s, s.optional_input(1), "position", -1), -length, length - 1,
                  length);
  s.Assign(0, sequence);
}

void SequenceResize::Rules(Solver& s) const {
  Summary sequence = s.Sequence(0);
  sequence.length = LengthIn(s, s.input(1));
  s.Assign(0, sequence);
}

}  // namespace frieze
