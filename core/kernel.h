// How an op computes. There are three phases, each of which returns the next as a closure:
//
//   Bind      once for a session: picks the dtype's loop, and packs weights    -> Kernel
//   Prepare   when the input sizes change: builds tables, and asks for scratch -> Runner
//   Run       on every run
//
// By the time of Prepare the op's rules have accepted these very inputs and sized the outputs, so a
// kernel checks only what rules cannot see, such as the range of an index. A step whose outputs
// are all empty is neither prepared nor run.
//
// An error's message continues a sentence that starts with the node's name: "divides by zero".

#ifndef FRIEZE_CORE_KERNEL_H_
#define FRIEZE_CORE_KERNEL_H_

#include <cstddef>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "core/shapes.h"
#include "core/status.h"
#include "core/tensors.h"
#include "core/workers.h"
#include "frieze/value.h"

namespace frieze {

struct RunControl;

// The inputs and outputs of one node. An optional input that is absent is null.
class Operands {
 public:
  Operands(std::span<Value* const> inputs, std::span<Value* const> outputs)
      : inputs_(inputs), outputs_(outputs) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_input(int i) const { return i < input_count() && inputs_[i] != nullptr; }

  const Shape& input_shape(int i) const { return ValueAccess::tensor(*inputs_[i]).shape(); }
  const Shape& output_shape(int i) const { return ValueAccess::tensor(*outputs_[i]).shape(); }

  // For whoever drives the kernel.
  std::span<Value* const> inputs() const { return inputs_; }
  std::span<Value* const> outputs() const { return outputs_; }
  bool outputs_are_empty() const;  // There are some, and none has an element.

 protected:
  std::span<Value* const> inputs_;
  std::span<Value* const> outputs_;
};

// What Prepare sees.
class Setup : public Operands {
 public:
  Setup(const Operands& operands, const Workers& workers) : Operands(operands), workers_(workers) {}

  // The elements of a small input, such as axes. The step is prepared again when they change.
  const Tensor& Read(int i);
  // The same, of an input that the rules have held to integers. Empty if the input is absent.
  std::vector<int64_t> ReadInts(int i);

  // Asks for memory, aligned to kAlignment, that lasts for one call of Run.
  void NeedScratch(size_t bytes) { scratch_bytes_ = bytes; }

  // The same workers that Run will get.
  const Workers& workers() const { return workers_; }

  // For whoever drives the kernel.
  size_t scratch_bytes() const { return scratch_bytes_; }
  const std::vector<int>& inputs_read() const { return inputs_read_; }

 private:
  Workers workers_;
  size_t scratch_bytes_ = 0;
  std::vector<int> inputs_read_;
};

// What Run sees.
class Call : public Operands {
 public:
  // `spare` says of each input whether this is the last that reads it.
  Call(const Operands& operands, const Workers& workers, void* scratch,
       const RunControl* control = nullptr, const std::vector<bool>* spare = nullptr,
       int64_t output_stride = 0)
      : Operands(operands),
        workers_(workers),
        scratch_(scratch),
        control_(control),
        spare_(spare),
        output_stride_(output_stride) {}

  const Tensor& input(int i) const { return ValueAccess::tensor(*inputs_[i]); }
  Tensor& output(int i) const { return ValueAccess::tensor(*outputs_[i]); }

  // The elements. An absent input's are null.
  template <class T>
  const T* in(int i) const {
    return has_input(i) ? Data<T>(input(i)) : nullptr;
  }
  template <class T>
  T* out(int i) const {
    return MutableData<T>(output(i));
  }

  // For a kernel that `writes_strided`: the elements from one row of output 0 to the next, where a
  // row runs along its last axis.
  int64_t output_stride() const {
    return output_stride_ != 0 ? output_stride_ : output_shape(0).back();
  }

  // For a kernel that `makes_outputs`: an input of any kind, and the way to give an output, which
  // must own its memory.
  const Value& input_value(int i) const { return *inputs_[i]; }
  void Give(int i, Value value) const { *outputs_[i] = std::move(value); }
  // Gives `value`, and leaves an old one in its place, whose storage can then be used again.
  void Swap(int i, Value& value) const { std::swap(*outputs_[i], value); }
  // Sets `value` to an input, if that is present. A sequence that nothing else will read is moved,
  // so that it has one owner and can be changed in place. A tensor may be a view: see `Owned`.
  void Take(int i, Value& value) const;

  template <class T = std::byte>
  T* scratch() const {
    return static_cast<T*>(scratch_);
  }
  const Workers& workers() const { return workers_; }
  const RunControl* control() const { return control_; }

 private:
  Workers workers_;
  void* scratch_;
  const RunControl* control_;
  const std::vector<bool>* spare_;
  int64_t output_stride_;  // 0 if the rows are adjacent.
};

// Runs a body once. It borrows the inputs that are tensors, and takes the others. The outputs own
// their memory, which it uses again once they have been let go.
using BodyRunner =
    std::function<absl::Status(std::span<Value> inputs, std::span<Value> outputs, const Call&)>;

// A branch or a loop's body, as the runtime hands it to Bind.
struct Body {
  struct Output {
    DType dtype;
    Shape shape;  // With 0 for each size that is not fixed.
  };

  std::function<BodyRunner()> start;
  std::vector<Output> outputs;
};

// Belongs to one thread of execution at a time, so it may keep state from call to call.
using Runner = std::function<absl::Status(const Call&)>;
using RunnerOr = absl::StatusOr<Runner>;

// Shared by every run of a session, and so immutable. It outlives the runners that it makes.
struct Kernel {
  std::function<RunnerOr(Setup&)> prepare = {};

  // Inputs whose memory output 0 may take over, if the two have one shape and dtype and nothing
  // reads the input later. Run must then cope with the two being the same.
  std::vector<int> in_place = {};

  // Run heeds Call::output_stride, so output 0 may be some columns of a wider tensor.
  bool writes_strided = false;

  // Output 0 is the inputs joined along one axis, and Run skips any that already lies in its place.
  bool joins_inputs = false;

  // Output 0 is input 0's elements under another shape. There is nothing to prepare or run.
  bool is_view = false;

  // Only the inputs' shapes are read, so the outputs stand for as long as those do.
  bool reads_only_shapes = false;

  // Run makes the outputs itself, and passes them to Call::Give. This is for sizes that depend on
  // the data, and for values that are not tensors.
  bool makes_outputs = false;

  // Its runner serves any sizes and is costly to make, so it is prepared only once.
  bool keeps_state = false;

  // A kernel with nothing to prepare. Each thread of execution gets its own copy of `run`.
  static Kernel Running(Runner run);
  static Kernel Making(Runner run);  // The same, of one that `makes_outputs`.
  static Kernel View() { return {.is_view = true}; }
};
using KernelOr = absl::StatusOr<Kernel>;

}  // namespace frieze

#endif  // FRIEZE_CORE_KERNEL_H_
