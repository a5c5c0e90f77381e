#ifndef FRIEZE_SESSION_H_
#define FRIEZE_SESSION_H_

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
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
};

struct RunOptions {
  std::vector<std::string> outputs = {};  // Which of the session's to return; if empty, all.
  // A run that passes the deadline, or is asked to stop, throws once its current node is done.
  std::optional<std::chrono::steady_clock::time_point> deadline = {};
  std::stop_token stop_token = {};
};

struct NamedValue {
  std::string name;
  Value value;
};

// The results of a run, in order. They own their memory, and may outlive the session.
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

  class State;

 private:
  friend struct SessionAccess;

  std::shared_ptr<const State> state_;
};

}  // namespace frieze

#endif  // FRIEZE_SESSION_H_
