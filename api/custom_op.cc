#include "api/custom_op.h"

#include <new>
#include <utility>

#include "inference/binder.h"
#include "inference/evaluate.h"
#include "inference/solver.h"

namespace frieze {

// A Dim's symbols belong to one solver, and the user may keep it for longer. So it bears the mark
// of the call that it came from, and is unknown to any other.
struct Dimension::State {
  using Mark = std::shared_ptr<const void>;

  static Dimension Of(const Dim& dim, const Mark& mark) {
    Dimension size = dim.constant().value_or(0);
    if (!dim.constant()) size.state_ = std::make_shared<State>(State{dim, mark});
    return size;
  }
  static Dim Read(const Dimension& size, const Mark& mark) {
    if (!size.state_) return size.number_;
    const Dim& dim = size.state_->dim;
    return size.state_->mark == mark || !dim.is_known() ? dim : Dim::Unknown();
  }

  Dim dim;
  Mark mark;
};

struct ShapeCall::State {
  Dimension Give(const Dim& dim) const { return Dimension::State::Of(dim, mark); }
  Dim Take(const Dimension& size) const { return Dimension::State::Read(size, mark); }
  // The solver keeps the failure. This only keeps the user's function from going on.
  void StopIfFailed() const { OrThrow(solver.status()); }

  Solver& solver;
  const Attributes& attributes;
  Dimension::State::Mark mark = std::make_shared<char>();
  // An element was asked for and is not known, as in an estimate of memory, which has only sizes.
  mutable bool lacks_an_element = false;
};

struct KernelCall::State {
  const Call& call;
  const Attributes& attributes;
};

namespace {

void CheckThereIs(bool there_is, std::string_view what, int64_t index) {
  if (!there_is) OrThrow(InvalidInput("there is no ", what, " ", index));
}

size_t CheckedAxis(int64_t axis, const std::vector<Dimension>& shape) {
  const int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) {
    OrThrow(InvalidInput("axis ", axis, " is out of range for rank ", rank));
  }
  return axis < 0 ? axis + rank : axis;
}

// Runs the user's code. No exception may pass through the solver or the runtime.
absl::Status Guarded(std::string_view which, absl::FunctionRef<void()> function) {
  const auto failure = [&](ErrorCode code, std::string_view why) {
    return MakeStatus(code, Cat("fails in its ", which, ": ", why));
  };
  try {
    function();
    return absl::OkStatus();
  } catch (const Error& error) {
    // That code is kept for the run's own deadline.
    const bool is_deadline = error.code() == ErrorCode::kDeadline;
    return failure(is_deadline ? ErrorCode::kInvalidInput : error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return failure(ErrorCode::kOutOfMemory, "ran out of memory");
  } catch (const std::exception& error) {
    return failure(ErrorCode::kInvalidInput, error.what());
  } catch (...) {
    return failure(ErrorCode::kInvalidInput, "it threw something that is not a std::exception");
  }
}

void StateOutput(const ShapeCall::State& call, int i, const TensorType& type) {
  Solver& s = call.solver;
  if (!s.Require(type.dtype() <= DType::kString, "gets no dtype for output ", i,
                 " from its shape function")) {
    return;
  }
  s.Equal(s.output(i).dtype(), type.dtype());
  Dims dims;
  if (type.shape()) {
    for (const Dimension& size : *type.shape()) dims.push_back(call.Take(size));
    s.Equal(s.output(i).shape(), dims);
  }
  if (!s.concrete() || call.lacks_an_element) return;
  s.Require(type.shape() && Constants(dims), "gets no whole shape for output ", i,
            " from its shape function, though every input's is known");
}

struct Custom {
  // Nothing is known of what the kernel does, so only a run may call it, and each run must.
  static constexpr Traits kTraits = {.random = true};

  std::shared_ptr<const CustomOp> op;
  Attributes attributes;

  std::string_view name() const { return "Custom"; }

  void Rules(Solver& s) const {
    for (int i = 0; i < s.input_count(); ++i) {
      if (s.has_input(i) && !s.Given(s.input(i).dtype(), [](DType) {})) return;
    }
    const ShapeCall::State call = {s, attributes};
    TensorTypes types;
    const absl::Status status =
        Guarded("shape function", [&] { types = op->shapes(ShapeCall(call)); });
    if (!s.Require(status.ok(), MessageOf(status)) ||
        !s.Require(std::ssize(types) == s.output_count(), "has ", Count(s.output_count(), "output"),
                   ", but its shape function gives ", types.size())) {
      return;
    }
    for (int i = 0; i < s.output_count(); ++i) StateOutput(call, i, types[i]);
  }

  KernelOr Bind(Binder& /*b*/) const {
    return Kernel{.prepare = [*this](Setup& setup) -> RunnerOr {
      FRIEZE_TRY(CheckDTypes(setup));
      return [this](const Call& call) {
        return Guarded("kernel", [&] { op->kernel(KernelCall({call, attributes})); });
      };
    }};
  }

  // The plan has the dtypes that the shape function gave before there were sizes.
  absl::Status CheckDTypes(const Setup& setup) const {
    FRIEZE_ASSIGN(const Sizing sizing, SizeOutputs(*this, setup.inputs(), setup.output_count()));
    for (int i = 0; i < setup.output_count(); ++i) {
      const DType planned = setup.outputs()[i]->tensor().dtype();
      const DType given = sizing.outputs[i].dtype.value_or(planned);
      if (given == planned) continue;
      return InvalidInput("has a shape function that changes the dtype of output ", i, " from ",
                          planned, " to ", given);
    }
    return absl::OkStatus();
  }
};

}  // namespace

absl::StatusOr<CustomEntry> EntryOf(CustomOp op) {
  if (op.name.empty() || !op.shapes || !op.kernel) {
    return InvalidInput("the custom op ", Quoted{op.name},
                        " needs a name, a shape function and a kernel");
  }
  const auto shared = std::make_shared<const CustomOp>(std::move(op));
  const auto make = [shared](CustomAttributes attributes) -> Op {
    return Custom{
        shared,
        Attributes(std::make_shared<Attributes::State>(Attributes::State{std::move(attributes)}))};
  };
  return CustomEntry{shared->domain == "ai.onnx" ? "" : shared->domain, shared->name,
                     shared->outputs, make};
}

// ---- Sizes and types.

Dimension Dimension::Apply(char operation, const Dimension& a, const Dimension& b) {
  const State::Mark mark = a.state_ ? a.state_->mark : b.state_ ? b.state_->mark : nullptr;
  const Dim x = State::Read(a, mark), y = State::Read(b, mark);
  switch (operation) {
    case '+':
      return State::Of(x + y, mark);
    case '-':
      return State::Of(x - y, mark);
    case '*':
      return State::Of(x * y, mark);
    case '/':
      return State::Of(x / y, mark);
    case '%':
      return State::Of(x % y, mark);
    default:
      return State::Of(operation == '<' ? Min(x, y) : Max(x, y), mark);
  }
}

Dimension TensorType::dim(int64_t axis) const {
  if (!shape_) return Dimension::State::Of(Dim::Unknown(), nullptr);
  return (*shape_)[CheckedAxis(axis, *shape_)];
}

TensorType TensorType::WithDim(int64_t axis, const Dimension& size) const {
  TensorType type = *this;
  if (type.shape_) (*type.shape_)[CheckedAxis(axis, *type.shape_)] = size;
  return type;
}

TensorType TensorType::WithDType(DType dtype) const {
  TensorType type = *this;
  type.dtype_ = dtype;
  return type;
}

// ---- What a shape function sees.

const Attributes& ShapeCall::attributes() const { return state_->attributes; }

int ShapeCall::input_count() const { return state_->solver.input_count(); }

bool ShapeCall::has_input(int i) const { return i >= 0 && state_->solver.has_input(i); }

TensorType ShapeCall::input(int i) const {
  CheckThereIs(has_input(i), "input", i);
  Solver& s = state_->solver;
  const Fact x = s.input(i);
  TensorType type(DType::kFloat32);
  s.Given(x.dtype(), [&](DType dtype) { type = TensorType(dtype); });
  s.Given(x.shape(), [&](const Dims& dims) {
    std::vector<Dimension> shape;
    for (const Dim& dim : dims) shape.push_back(state_->Give(dim));
    type = {type.dtype(), std::move(shape)};
  });
  state_->StopIfFailed();
  return type;
}

TensorType ShapeCall::input(int i, int rank) const {
  if (has_input(i)) state_->solver.Equal(state_->solver.input(i).rank(), rank);
  return input(i);
}

Dimension ShapeCall::element(int i, int64_t index) const {
  CheckThereIs(has_input(i), "input", i);
  Dim found = Dim::Unknown();
  state_->solver.Given(state_->solver.input(i).elements(), [&](const Dims& elements) {
    CheckThereIs(index >= 0 && index < std::ssize(elements), "element", index);
    found = elements[index];
  });
  state_->StopIfFailed();
  state_->lacks_an_element |= !found.constant();
  return state_->Give(found);
}

void ShapeCall::RequireEqual(const Dimension& a, const Dimension& b, std::string_view what) const {
  state_->solver.Equal(state_->Take(a), state_->Take(b), what);
  state_->StopIfFailed();
}

void ShapeCall::RequireAtLeast(const Dimension& size, const Dimension& least,
                               std::string_view what) const {
  const Dim x = state_->Take(size), y = state_->Take(least);
  state_->solver.Require(x >= y, "needs ", what, ", but gets ", x, ", which is below ", y);
  state_->StopIfFailed();
}

// ---- What a kernel sees.

const Attributes& KernelCall::attributes() const { return state_->attributes; }

int KernelCall::input_count() const { return state_->call.input_count(); }

bool KernelCall::has_input(int i) const { return i >= 0 && state_->call.has_input(i); }

const Tensor& KernelCall::input(int i) const {
  CheckThereIs(has_input(i), "input", i);
  return state_->call.input(i);
}

const Shape& KernelCall::output_shape(int i) const {
  CheckThereIs(i >= 0 && i < state_->call.output_count(), "output", i);
  return state_->call.output_shape(i);
}

std::pair<void*, size_t> KernelCall::Elements(int i, DType dtype) const {
  const size_t size = Product(output_shape(i));
  Tensor& output = state_->call.output(i);
  if (output.dtype() != dtype) {
    OrThrow(InvalidInput("output ", i, " holds ", output.dtype(), ", not ", dtype));
  }
  return {MutableData(output), size};
}

}  // namespace frieze
