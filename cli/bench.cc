#include <algorithm>
#include <fstream>
#include <map>
#include <utility>

#include "api/front_end.h"
#include "api/tooling.h"
#include "cli/job.h"
#include "cli/json.h"
#include "cli/verbs.h"

namespace frieze::cli {
namespace {

constexpr double kWarmUpMs = 50;
constexpr double kDefaultMs = 1000;
constexpr size_t kFewestDefaultRuns = 3;
constexpr size_t kMostDefaultRuns = 10'000;

// The whole public call, and the release of its outputs.
double TimeRun(const Job& job) {
  const Stopwatch watch;
  job.Run();
  return watch.milliseconds();
}

// Sorted. Of very many runs only an even sample is kept, or the list would count as peak memory.
std::vector<double> TimeRuns(const Job& job, size_t runs) {
  for (const Stopwatch warming; warming.milliseconds() < kWarmUpMs;) job.Run();

  std::vector<double> times;
  const Stopwatch watch;
  const auto enough = [&] {
    return times.size() == kMostDefaultRuns ||
           (times.size() >= kFewestDefaultRuns && watch.milliseconds() >= kDefaultMs);
  };
  while (runs == 0 && !enough()) times.push_back(TimeRun(job));
  for (size_t run = 0; run < runs; ++run) {
    const double time = TimeRun(job);
    if (run % (runs / kMostDefaultRuns + 1) == 0) times.push_back(time);
  }
  std::sort(times.begin(), times.end());
  return times;
}

// VmHWM, since getrusage's peak is inherited from the parent process. 0 where there is no /proc.
double PeakMemoryMb() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

std::vector<OpTime> TimeByOp(const std::vector<tooling::NodeTime>& nodes) {
  std::map<std::string, OpTime> totals;
  for (const tooling::NodeTime& node : nodes) {
    OpTime& total = totals[node.op];
    total = {node.op, total.nodes + 1, total.milliseconds + node.milliseconds,
             total.flops + node.flops};
  }
  std::vector<OpTime> ops;
  ops.reserve(totals.size());
  for (auto& [op, total] : totals) ops.push_back(std::move(total));
  std::sort(ops.begin(), ops.end(),
            [](const OpTime& a, const OpTime& b) { return a.milliseconds > b.milliseconds; });
  return ops;
}

}  // namespace

Result Bench(const Options& options) {
  const Job job = Job::Prepare(options);
  const double first_run_ms = TimeRun(job);
  const std::vector<double> times = TimeRuns(job, options.runs);
  const size_t kept = times.size();

  Measurement measurement{.threads = tooling::ThreadCount(job.session),
                          .isa = std::string(tooling::Isa()),
                          .runs = options.runs > 0 ? options.runs : static_cast<int>(kept),
                          .load_ms = job.load_ms,
                          .first_run_ms = first_run_ms,
                          .min_ms = times[0],
                          .median_ms = (times[(kept - 1) / 2] + times[kept / 2]) / 2,
                          .p90_ms = times[kept * 9 / 10],
                          .peak_rss_mb = PeakMemoryMb()};
  for (const NamedValue& feed : job.feeds) measurement.inputs.push_back(InfoOf(feed));
  if (options.profile || !options.trace.empty()) {
    measurement.nodes = tooling::Profile(job.session, job.feeds, measurement.runs);
    measurement.ops = TimeByOp(measurement.nodes);
  }
  if (!options.trace.empty()) {
    BlamingTheCall([&] { tooling::WriteFile(options.trace, TraceText(measurement.nodes)); });
    measurement.trace = options.trace;
  }
  return {std::move(measurement)};
}

}  // namespace frieze::cli
