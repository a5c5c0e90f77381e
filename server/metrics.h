// What is counted for each model, and its text for Prometheus.

#ifndef FRIEZE_SERVER_METRICS_H_
#define FRIEZE_SERVER_METRICS_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace frieze::server {

struct Histogram {
  void Add(double value);

  std::vector<double> bounds;
  std::vector<int64_t> at_most = std::vector<int64_t>(bounds.size());  // For each bound.
  int64_t count = 0;
  double sum = 0;
};

struct Counts {
  std::map<int, int64_t> requests = {};  // For inference, by status.
  Histogram seconds = {{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5,
                        10, 30}};                     // Of those that were answered.
  Histogram batch_size = {{1, 2, 4, 8, 16, 32, 64}};  // The requests in each run.
  int64_t batched = 0;                                // Requests that shared a run.
  int64_t queued = 0;
  int64_t live = 0;
  int64_t version = 0;
  int64_t failed_loads = 0;
};

// Counts that any thread may change.
class Metrics {
 public:
  template <class Change>
  void Update(const Change& change) {
    const std::lock_guard lock(mutex_);
    change(counts_);
  }

  Counts Read() const {
    const std::lock_guard lock(mutex_);
    return counts_;
  }

 private:
  mutable std::mutex mutex_;
  Counts counts_;
};

// `strays` counts, by status, the requests that were not for inference by a known model.
std::string PrometheusText(const std::map<std::string, Counts>& models,
                           const std::map<int, int64_t>& strays);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_METRICS_H_
