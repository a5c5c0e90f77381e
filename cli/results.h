// What each verb finds. cli/display.h and cli/json.h spell it out.

#ifndef FRIEZE_CLI_RESULTS_H_
#define FRIEZE_CLI_RESULTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/cost.h"
#include "api/neighbours.h"
#include "api/tooling.h"
#include "cli/failure.h"
#include "frieze/frieze.h"

namespace frieze::cli {

struct Inspection {
  tooling::Summary summary = {};
  std::map<std::string, std::string> metadata = {};
  std::vector<ValueInfo> inputs = {};
  std::vector<ValueInfo> outputs = {};
};

struct Checked {
  Report report = {};
  bool list_tensors = false;
  std::optional<std::string> batch_obstacle = {};  // Empty if rows are proved to be apart.
  std::vector<std::string> range = {};             // What the acceptance is of.
  std::optional<tooling::Acceptance> acceptance = {};
  std::optional<tooling::Cost> cost = {};
  std::vector<std::string> written = {};
};

struct Comparison {
  std::vector<tooling::Difference> differences = {};
};

struct Evaluation {
  std::vector<NamedValue> outputs = {};
  bool list_values = true;
  std::string saved_to = {};
  std::map<std::string, bool> matches = {};  // For each output that was compared.
};

struct OpTime {
  std::string op = {};
  int64_t nodes = 0;
  double milliseconds = 0;
  int64_t flops = 0;
};

// GFLOP/s, of a node's time or an op's.
template <class Time>
double GigaflopRate(const Time& time) {
  return static_cast<double>(time.flops) / time.milliseconds / 1e6;
}

struct Measurement {
  std::vector<ValueInfo> inputs = {};
  int threads = 0;
  std::string isa = {};
  int runs = 0;
  double load_ms = 0;
  double first_run_ms = 0;
  double min_ms = 0;
  double median_ms = 0;
  double p90_ms = 0;
  double peak_rss_mb = 0;
  std::vector<tooling::NodeTime> nodes = {};  // In the order of execution.
  std::vector<OpTime> ops = {};               // The slowest first.
  std::string trace = {};                     // The file written.
};

struct OpList {
  std::map<std::string, std::vector<std::string>> by_format = {};
  bool markdown = false;
};

struct Result {
  std::variant<std::monostate, Inspection, tooling::Neighbourhood, Checked, Comparison, Evaluation,
               Measurement, OpList>
      findings = {};
  ExitStatus status = ExitStatus::kSuccess;
  std::vector<Diagnostic> diagnostics = {};
};

inline ValueInfo InfoOf(const NamedValue& named) {
  ValueInfo info{.name = named.name, .kind = named.value.kind()};
  if (info.kind == ValueKind::kTensor) {
    const Tensor& tensor = named.value.tensor();
    info.dtype = tensor.dtype();
    info.shape.emplace(tensor.shape().begin(), tensor.shape().end());
  }
  return info;
}

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_RESULTS_H_
