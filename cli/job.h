// From the options to a model, and to a session with its inputs.

#ifndef FRIEZE_CLI_JOB_H_
#define FRIEZE_CLI_JOB_H_

#include <chrono>
#include <string>
#include <vector>

#include "cli/options.h"
#include "frieze/frieze.h"

namespace frieze::cli {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

// The part of the model that the options select, at their sizes. It is cut at the tensors that
// --input and --shape name, and at `also_fed`; but the shape of an output only constrains it.
// Throws WrongCall if a file that the options name to be written is one of the model's.
Model OpenModel(const Options& options, std::vector<std::string> also_fed = {});

SessionOptions SessionOptionsOf(const Options& options);

// A session, and all that it needs to run.
struct Job {
  static Job Prepare(const Options& options);

  Outputs Run() const;

  Session session;
  std::vector<NamedValue> feeds;
  std::optional<std::chrono::nanoseconds> timeout;
  double load_ms = 0;  // From the file to the session, without the time to make the feeds.
  std::vector<Diagnostic> warnings = {};
};

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_JOB_H_
