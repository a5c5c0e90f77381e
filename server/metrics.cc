#include "server/metrics.h"

#include <unistd.h>

#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/report_json.h"

namespace frieze::server {
namespace {

std::string ModelLabel(const std::string& name) {
  const std::string text = tooling::Json::parse(tooling::OneLine(name));  // Now it is UTF-8.
  return "model=\"" + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}) +
         "\"";
}

std::string Series(const std::string& name, const std::string& labels, int64_t value) {
  return absl::StrCat(name, "{", labels, "} ", value, "\n");
}

std::string Series(const std::string& name, const std::string& labels,
                   const std::map<int, int64_t>& by_status) {
  std::string text;
  for (const auto& [status, count] : by_status) {
    text += Series(name, absl::StrCat(labels, labels.empty() ? "" : ",", "code=\"", status, "\""),
                   count);
  }
  return text;
}

std::string Series(const std::string& name, const std::string& labels, const Histogram& values) {
  std::string text;
  for (size_t i = 0; i < values.bounds.size(); ++i) {
    text += Series(name + "_bucket", absl::StrCat(labels, ",le=\"", values.bounds[i], "\""),
                   values.at_most[i]);
  }
  return text + Series(name + "_bucket", labels + ",le=\"+Inf\"", values.count) +
         absl::StrCat(name, "_sum{", labels, "} ", tooling::OneLine(values.sum), "\n") +
         Series(name + "_count", labels, values.count);
}

int64_t ResidentBytes() {
  int64_t mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace

void Histogram::Add(double value) {
  for (size_t i = 0; i < bounds.size(); ++i) at_most[i] += value <= bounds[i];
  ++count;
  sum += value;
}

std::string PrometheusText(const std::map<std::string, Counts>& models,
                           const std::map<int, int64_t>& strays) {
  std::string text;
  const auto head = [&](const char* name, const char* type, const char* help) {
    absl::StrAppend(&text, "# HELP ", name, " ", help, "\n# TYPE ", name, " ", type, "\n");
    return name;
  };
  const auto family = [&](const char* name, const char* type, auto member, const char* help) {
    head(name, type, help);
    for (const auto& [model, counts] : models)
      text += Series(name, ModelLabel(model), counts.*member);
  };
  family("frieze_requests_total", "counter", &Counts::requests, "Requests for inference.");
  family("frieze_request_seconds", "histogram", &Counts::seconds, "The time to answer one.");
  family("frieze_batch_size", "histogram", &Counts::batch_size, "The requests in one run.");
  family("frieze_batched_requests_total", "counter", &Counts::batched,
         "Requests that shared a run with another.");
  family("frieze_queued_requests", "gauge", &Counts::queued, "Requests that wait to run.");
  family("frieze_model_ready", "gauge", &Counts::live, "1 if a version is served.");
  family("frieze_model_version", "gauge", &Counts::version, "The version last put in service.");
  family("frieze_load_failures_total", "counter", &Counts::failed_loads, "Versions turned down.");
  const char* others = head("frieze_other_requests_total", "counter", "All other requests.");
  text += Series(others, "", strays);
  const char* memory = head("process_resident_memory_bytes", "gauge", "Memory in use.");
  return absl::StrCat(text, memory, " ", ResidentBytes(), "\n");
}

}  // namespace frieze::server
