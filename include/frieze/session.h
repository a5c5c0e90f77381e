#ifndef FRIEZE_SESSION_H_
#define FRIEZE_SESSION_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "frieze/model.h"
#include "frieze/value.h"

namespace frieze {

struct SessionOptions {
  int threads = 0;  // The most that one run may use; 0 is every available processor.
  // If false, the graph runs node by node as the file has it. That is slower, and is the reference
  // for the optimised path. It also keeps subnormal floats, which an optimised run takes as 0
  // unless one is a scalar constant of the model.
  bool optimize = true;
  // Whether an optimised session may run convolutions by Winograd's method. That is up to three
  // times faster, but their filters take up to four times the memory, their rounding errors are a
  // few times larger, and a NaN or an infinity may turn each patch of up to 4x4 outputs near it to
  // NaN.
  bool winograd = true;
  // The bytes that all of the session's runs may hold at once, weights aside; 0 is all that the
  // machine or the cgroup has. What would pass it is not allocated: that run fails, and the session
  // is still good.
  size_t memory_limit = 0;
  // Takes the place of every random op's own seed. Each run draws anew, and the nth runs of two
  // sessions with one seed draw alike.
  std::optional<uint64_t> seed = {};
};

// Memory of the caller's that an output is written to. It may be larger than the output, and may be
// the memory of an input. After a run that fails, its contents mean nothing.
struct OutputBuffer {
  // `elements` is a vector, array or span.
  template <class Elements>
  OutputBuffer(std::string name, Elements& elements)
      : OutputBuffer(std::move(name),
                     DTypeOf<std::remove_reference_t<decltype(*std::data(elements))>>(),
                     std::data(elements), std::size(elements)) {}
  OutputBuffer(std::string name, DType dtype, void* data, size_t capacity)
      : name(std::move(name)), dtype(dtype), data(data), capacity(capacity) {}

  std::string name;
  DType dtype;
  void* data;
  size_t capacity;  // In elements.
};

struct RunOptions {
  std::vector<std::string> outputs = {};  // Which of the session's to return; if empty, all.
  // A run that passes the deadline, or is asked to stop, throws within moments, and the session is
  // still good.
  std::optional<std::chrono::steady_clock::time_point> deadline = {};
  std::stop_token stop_token = {};
  // For any of the outputs that are returned. Each of those is then a view of its buffer.
  std::vector<OutputBuffer> buffers = {};
  std::optional<uint64_t> seed = {};  // This run's random draws then depend on nothing else.
};

struct MemoryEstimate {
  size_t bytes = 0;  // As SessionOptions::memory_limit counts them.
  // If not, `bytes` leaves out loops, branches and sizes that the data decide.
  bool complete = true;
};

struct NamedValue {
  std::string name;
  Value value;
};

// The results of a run, in order. They own their memory, unless it is a buffer of the caller's, and
// may outlive the session.
class Outputs {
 public:
  explicit Outputs(std::vector<NamedValue> values) : values_(std::move(values)) {}

  // Both throw if there is no such output.
  FRIEZE_API const Value& operator[](std::string_view name) const&;
  FRIEZE_API const Value& at(size_t index) const&;
  Value operator[](std::string_view name) const&& { return (*this)[name]; }
  Value at(size_t index) const&& { return at(index); }

  size_t size() const { return values_.size(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::vector<NamedValue> values_;
};

// A model made ready to run. It has read all that it needs, and never opens the file again. Copies
// share one session, and any number of threads may run it at once.
class Session {
 public:
  // Throws if the model has a conflict, or needs ops that Frieze lacks.
  FRIEZE_API explicit Session(const Model& model, const SessionOptions& options = {});

  // Reads `inputs` in place, and never writes to them. One that the outputs do not need is ignored.
  FRIEZE_API Outputs Run(const std::vector<NamedValue>& inputs,
                         const RunOptions& options = {}) const;

  // What a run with inputs of these shapes would hold at most. An input of one fixed shape may be
  // left out. Throws as Run would if the model cannot take them.
  FRIEZE_API MemoryEstimate EstimateMemory(const std::map<std::string, Shape>& input_shapes) const;

  // Frees the memory that earlier runs have kept for the next. Runs in progress are not disturbed.
  FRIEZE_API void Trim() const;

  // Their shapes are as the file declares them. Model::outputs has those that the checker finds.
  FRIEZE_API std::vector<ValueInfo> inputs() const;
  FRIEZE_API std::vector<ValueInfo> outputs() const;

  class State;

 private:
  friend struct SessionAccess;

  std::shared_ptr<const State> state_;
};

}  // namespace frieze

#endif  // FRIEZE_SESSION_H_
