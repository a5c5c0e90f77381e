// The kernels of the sequence ops. A blank item is an empty optional. A sequence's pattern is the
// tensor of its own Value, which is otherwise unused.

#include <algorithm>
#include <cstring>

#include "inference/binder.h"
#include "ops/sequence.h"
#include "ops/work_tables.h"

namespace frieze {
namespace {

// Nothing for an open rank, and a negative number for an open size.
using Pattern = std::optional<Shape>;

Kernel Making(Runner run) {
  Kernel kernel = Kernel::Making(std::move(run));
  kernel.keeps_state = true;
  return kernel;
}

// A kernel whose output is the sequence in input 0, after `change(call, sequence)`.
Kernel Changing(std::function<absl::Status(const Call&, Value&)> change) {
  return Making([change = std::move(change), sequence = Value()](const Call& call) mutable {
    call.Take(0, sequence);
    FRIEZE_TRY(change(call, sequence));
    call.Swap(0, sequence);
    ValueAccess::DropItems(sequence);
    return absl::OkStatus();
  });
}

// Element `index` of an input that the rules have held to integers.
int64_t IntegerIn(const Call& call, int input, int64_t index = 0) {
  return *Dispatch(kIntegers, call.input(input).dtype(), [&]<class T>() -> absl::StatusOr<int64_t> {
    const T value = call.in<T>(input)[index];
    return std::cmp_greater(value, INT64_MAX) ? INT64_MAX : static_cast<int64_t>(value);
  });
}

// Counted from 0. With `spare` as 1, the end is a position too.
absl::StatusOr<int64_t> Position(int64_t position, int64_t length, bool negative, int spare = 0) {
  if (position < (negative ? -length : 0) || position >= length + spare) {
    return InvalidInput("gets position ", position, " in a sequence of length ", length);
  }
  return position < 0 ? position + length : position;
}

absl::Status SetLength(std::vector<Value>& items, int64_t length) {
  if (length < 0) return InvalidInput("gets the length ", length);
  FRIEZE_TRY(CheckTableFits(length, 2 * sizeof(Value)));  // A growing vector may double.
  items.resize(length, Value::None());
  return absl::OkStatus();
}

bool IsBlank(const Value& item) {
  return item.kind() == ValueKind::kOptional && item.items().empty();
}

absl::Status CheckItem(const Value& item, DType dtype) {
  if (item.kind() != ValueKind::kTensor) {
    return InvalidInput("needs tensors as items, but gets a ", Name(item.kind()));
  }
  if (item.tensor().dtype() == dtype) return absl::OkStatus();
  return InvalidInput("needs items of ", dtype, ", but gets ", item.tensor().dtype());
}

Pattern PatternIn(const Call& call, int input) {
  if (!call.has_input(input) || call.input(input).rank() != 1) return std::nullopt;
  return *ToInts(call.input(input));
}

std::optional<Ints> PatternOf(const Value& sequence) {
  const Tensor& pattern = ValueAccess::tensor(sequence);
  if (pattern.dtype() != DType::kInt64) return std::nullopt;
  return pattern.values<int64_t>();
}

Value NewSequence(const Pattern& pattern) {
  Value sequence = Value::Sequence({});
  if (pattern) ValueAccess::tensor(sequence) = VectorTensor(*pattern);
  return sequence;
}

absl::Status CheckAgree(Ints a, Ints b) {
  const auto agree = [](int64_t x, int64_t y) { return x == y || x < 0 || y < 0; };
  if (std::equal(a.begin(), a.end(), b.begin(), b.end(), agree)) return absl::OkStatus();
  return InvalidInput("needs items of shape ", a, ", but gets ", b);
}

// Closes what `shape` closes, but for the axis `open`, which may be negative.
absl::Status Narrow(Pattern& pattern, std::optional<Ints> shape, std::optional<int64_t> open = {}) {
  if (!shape) return absl::OkStatus();
  if (!pattern) pattern.emplace(shape->size(), -1);
  FRIEZE_TRY(CheckAgree(*pattern, *shape));
  const int64_t rank = std::ssize(*shape);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if ((*pattern)[axis] < 0 && open != axis && open != axis - rank) {
      (*pattern)[axis] = (*shape)[axis];
    }
  }
  return absl::OkStatus();
}

bool IsClosed(const Pattern& pattern) {
  return pattern &&
         std::all_of(pattern->begin(), pattern->end(), [](int64_t size) { return size >= 0; });
}

// What a blank item reads as.
absl::StatusOr<Tensor> Blank(const Value& sequence, Pattern pattern, DType dtype) {
  FRIEZE_TRY(Narrow(pattern, PatternOf(sequence)));
  for (const Value& item : sequence.items()) {
    if (IsBlank(item)) continue;
    FRIEZE_TRY(CheckItem(item, dtype));
    FRIEZE_TRY(Narrow(pattern, item.tensor().shape()));
  }
  if (!IsClosed(pattern)) {
    return InvalidInput("reads an item that was never written, and whose shape is not known");
  }
  FRIEZE_ASSIGN(Tensor zeros, AllocateTensor(dtype, *pattern));
  if (dtype != DType::kString && zeros.size() != 0) {
    std::memset(MutableData(zeros), 0, zeros.byte_size());
  }
  return zeros;
}

// The tensor, ready to go into the sequence.
absl::StatusOr<Tensor> Admit(const Value& sequence, const Tensor& item) {
  if (const std::optional<Ints> pattern = PatternOf(sequence)) {
    FRIEZE_TRY(CheckAgree(*pattern, item.shape()));
  }
  return Owned(item);
}

absl::Status Write(Value& sequence, int64_t position, const Value& item, bool grows) {
  std::vector<Value>& items = ValueAccess::mutable_items(sequence);
  if (grows && position >= std::ssize(items)) {
    FRIEZE_TRY(SetLength(items, std::min(position, INT64_MAX - 1) + 1));
  }
  FRIEZE_TRY(Position(position, std::ssize(items), /*negative=*/false).status());
  FRIEZE_TRY(CheckItem(item, ValueAccess::tensor(item).dtype()));
  FRIEZE_ASSIGN(items[position], Admit(sequence, item.tensor()));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> PieceSizes(const Call& call, int64_t total) {
  if (call.has_input(1) && call.input(1).rank() == 1) {
    FRIEZE_ASSIGN(std::vector<int64_t> sizes, ToInts(call.input(1)));
    int64_t left = total;
    for (const int64_t size : sizes) left = size < 0 || size > left ? -1 : left - size;
    if (left != 0) return InvalidInput("cannot cut ", total, " into pieces of ", sizes);
    return sizes;
  }
  const int64_t each = call.has_input(1) ? IntegerIn(call, 1) : 1;
  if (each <= 0) return InvalidInput("cannot cut ", total, " into pieces of ", each);
  FRIEZE_ASSIGN(Tensor sizes, AllocateTensor(DType::kInt64, Shape{DivideUp(total, each)}));
  std::fill_n(MutableData<int64_t>(sizes), sizes.size(), each);
  if (total % each != 0) MutableData<int64_t>(sizes)[sizes.size() - 1] = total % each;
  return ToInts(sizes);
}

// Copies `rows` runs of `width` elements. The strides and offsets count elements too.
void CopyRows(const Tensor& from, int64_t from_offset, int64_t from_stride, Tensor& to,
              int64_t to_offset, int64_t to_stride, int64_t rows, int64_t width) {
  const size_t bytes = ElementBytes(from.dtype());
  for (int64_t row = 0; width != 0 && row < rows; ++row) {
    CopyElements(from.dtype(), Data<std::byte>(from) + (from_offset + row * from_stride) * bytes,
                 width, MutableData<std::byte>(to) + (to_offset + row * to_stride) * bytes);
  }
}

absl::Status RunSplit(const SplitToSequence& op, const Call& call) {
  const Tensor& x = call.input(0);
  const int axis = WrapAxis(op.axis, x.rank());
  const AroundAxis around(x.shape(), axis);
  FRIEZE_ASSIGN(const std::vector<int64_t> sizes, PieceSizes(call, around.size));
  Value sequence = NewSequence(PatternIn(call, 2));
  std::vector<Value>& items = ValueAccess::mutable_items(sequence);
  FRIEZE_TRY(SetLength(items, std::ssize(sizes)));

  // The pieces lie end to end in one allocation, which they share.
  FRIEZE_ASSIGN(Tensor store, AllocateTensor(x.dtype(), x.shape()));
  const bool keeps_axis = op.keep_dims || call.has_input(1);
  Shape shape = x.shape();
  if (!keeps_axis) shape.erase(shape.begin() + axis);
  int64_t start = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const int64_t width = sizes[i] * around.inner, offset = start * around.outer;
    CopyRows(x, start, around.size * around.inner, store, offset, width, around.outer, width);
    if (keeps_axis) shape[axis] = sizes[i];
    Tensor piece = Reshaped(store, shape);
    TensorAccess::Point(piece, Data<std::byte>(store) + offset * ElementBytes(x.dtype()),
                        TensorAccess::owner(store));
    FRIEZE_ASSIGN(items[i], Admit(sequence, piece));
    start += width;
  }
  call.Give(0, std::move(sequence));
  return absl::OkStatus();
}

// The items that a join reads, with `blank` made to stand for those never written.
absl::StatusOr<std::vector<const Tensor*>> Picked(const Call& call, const Pattern& pattern,
                                                  DType dtype, std::optional<Tensor>& blank) {
  const Value& sequence = call.input_value(0);
  const int64_t length = std::ssize(sequence.items());
  std::vector<const Tensor*> picked(call.has_input(1) ? call.input(1).size() : length);
  for (int64_t i = 0; i < std::ssize(picked); ++i) {
    FRIEZE_ASSIGN(const int64_t position,
                  Position(call.has_input(1) ? IntegerIn(call, 1, i) : i, length, false));
    const Value& item = sequence.items()[position];
    if (!IsBlank(item)) {
      FRIEZE_TRY(CheckItem(item, dtype));
    } else if (!blank) {
      FRIEZE_ASSIGN(blank, Blank(sequence, pattern, dtype));
    }
    picked[i] = IsBlank(item) ? &*blank : &item.tensor();
  }
  return picked;
}

absl::Status RunJoin(const JoinSequence& op, DType dtype, const Call& call) {
  const std::optional<int64_t> open = op.new_axis ? std::nullopt : std::optional(op.axis);
  Pattern shape;
  FRIEZE_TRY(Narrow(shape, PatternIn(call, 2), open));
  std::optional<Tensor> blank;
  FRIEZE_ASSIGN(const std::vector<const Tensor*> items, Picked(call, shape, dtype, blank));
  FRIEZE_TRY(Narrow(shape, PatternOf(call.input_value(0)), open));
  for (const Tensor* item : items) FRIEZE_TRY(Narrow(shape, item->shape(), open));
  for (const Value& other : call.input_value(0).items()) {
    if (!items.empty() || other.kind() != ValueKind::kTensor) continue;
    FRIEZE_TRY(Narrow(shape, other.tensor().shape(), open));
  }

  const int64_t rank = shape ? std::ssize(*shape) + op.new_axis : 0;
  if (shape && (op.axis < -rank || op.axis >= rank)) {
    return InvalidInput("gets a bad axis: axis ", op.axis, " is out of range for rank ", rank);
  }
  const int axis = WrapAxis(op.axis, rank);
  std::vector<int64_t> sizes;
  int64_t total = 0;
  for (const Tensor* item : items) {
    sizes.push_back(op.new_axis ? 1 : item->shape()[axis]);
    if (__builtin_add_overflow(total, sizes.back(), &total)) {
      return InvalidInput("joins sizes whose sum overflows");
    }
  }
  if (shape && op.new_axis) shape->insert(shape->begin() + axis, 0);
  if (shape) (*shape)[axis] = total;
  if (!IsClosed(shape)) return InvalidInput("joins no items, and their shape is not known");

  FRIEZE_ASSIGN(Tensor y, AllocateTensor(dtype, *shape));
  const AroundAxis around(*shape, axis);
  int64_t start = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    const int64_t width = sizes[i] * around.inner;
    CopyRows(*items[i], 0, width, y, start, total * around.inner, around.outer, width);
    start += width;
  }
  call.Give(0, std::move(y));
  if (call.output_count() > 1) call.Give(1, VectorTensor(sizes));
  return absl::OkStatus();
}

}  // namespace

KernelOr MakeSequence::Bind(Binder& /*b*/) const {
  return Making([](const Call& call) {
    Value sequence = NewSequence(PatternIn(call, 1));
    FRIEZE_TRY(SetLength(ValueAccess::mutable_items(sequence),
                         call.has_input(0) ? IntegerIn(call, 0) : 0));
    call.Give(0, std::move(sequence));
    return absl::OkStatus();
  });
}

KernelOr SplitToSequence::Bind(Binder& /*b*/) const {
  return Making([op = *this](const Call& call) { return RunSplit(op, call); });
}

KernelOr SequenceLength::Bind(Binder& /*b*/) const {
  return Dispatch(Types<int32_t, int64_t>(), dtype, []<class T>() -> KernelOr {
    return Kernel::Running([](const Call& call) {
      *call.out<T>(0) = static_cast<T>(call.input_value(0).items().size());
      return absl::OkStatus();
    });
  });
}

KernelOr SequencePattern::Bind(Binder& /*b*/) const {
  return Making([](const Call& call) {
    call.Give(0, PatternOf(call.input_value(0)) ? call.input(0) : ScalarTensor(int64_t{-1}));
    return absl::OkStatus();
  });
}

KernelOr SequenceAt::Bind(Binder& b) const {
  return Making(
      [negative = negative_positions, dtype = b.output_dtype(0)](const Call& call) -> absl::Status {
        const Value& sequence = call.input_value(0);
        if (sequence.kind() == ValueKind::kTensor) {
          FRIEZE_ASSIGN(call.output(0), Owned(sequence.tensor()));
          return absl::OkStatus();
        }
        FRIEZE_ASSIGN(const int64_t position,
                      Position(IntegerIn(call, 1), std::ssize(sequence.items()), negative));
        const Value& item = sequence.items()[position];
        if (!IsBlank(item)) FRIEZE_TRY(CheckItem(item, dtype));
        FRIEZE_ASSIGN(call.output(0), IsBlank(item) ? Blank(sequence, PatternIn(call, 2), dtype)
                                                    : Owned(item.tensor()));
        return absl::OkStatus();
      });
}

KernelOr JoinSequence::Bind(Binder& b) const {
  return Making([op = *this, dtype = b.output_dtype(0)](const Call& call) {
    return RunJoin(op, dtype, call);
  });
}

KernelOr SequenceWrite::Bind(Binder& /*b*/) const {
  return Changing([many = many](const Call& call, Value& sequence) {
    const bool grows = *call.in<bool>(3);
    if (!many) return Write(sequence, IntegerIn(call, 2), call.input_value(1), grows);
    const std::span<const Value> items = call.input_value(1).items();
    if (call.has_input(2) && call.input(2).size() != std::ssize(items)) {
      return InvalidInput("gets ", Count(call.input(2).size(), "position"), " for ",
                          Count(std::ssize(items), "item"));
    }
    for (int64_t i = 0; i < std::ssize(items); ++i) {
      FRIEZE_TRY(Write(sequence, call.has_input(2) ? IntegerIn(call, 2, i) : i, items[i], grows));
    }
    return absl::OkStatus();
  });
}

KernelOr SequenceInsert::Bind(Binder& /*b*/) const {
  return Changing([](const Call& call, Value& sequence) -> absl::Status {
    std::vector<Value>& items = ValueAccess::mutable_items(sequence);
    const int64_t length = std::ssize(items);
    FRIEZE_ASSIGN(const int64_t position, Position(call.has_input(2) ? IntegerIn(call, 2) : length,
                                                   length, /*negative=*/true, /*spare=*/1));
    FRIEZE_ASSIGN(Tensor item, Admit(sequence, call.input(1)));
    items.emplace(items.begin() + position, std::move(item));
    return absl::OkStatus();
  });
}

KernelOr SequenceErase::Bind(Binder& /*b*/) const {
  return Changing([](const Call& call, Value& sequence) -> absl::Status {
    std::vector<Value>& items = ValueAccess::mutable_items(sequence);
    FRIEZE_ASSIGN(const int64_t position, Position(call.has_input(1) ? IntegerIn(call, 1) : -1,
                                                   std::ssize(items), /*negative=*/true));
    items.erase(items.begin() + position);
    return absl::OkStatus();
  });
}

KernelOr SequenceResize::Bind(Binder& /*b*/) const {
  return Changing([](const Call& call, Value& sequence) {
    return SetLength(ValueAccess::mutable_items(sequence), IntegerIn(call, 1));
  });
}

}  // namespace frieze
