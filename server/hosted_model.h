// A model under its name: the version in service, and what outlasts versions.

#ifndef FRIEZE_SERVER_HOSTED_MODEL_H_
#define FRIEZE_SERVER_HOSTED_MODEL_H_

#include <cstdint>
#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/endpoint.h"
#include "server/metrics.h"
#include "server/queue.h"
#include "server/settings.h"

namespace frieze::server {

inline constexpr char kDefaultSignature[] = "serving_default";

// A request holds on to the version that it began with, so a swap disturbs none.
struct Version {
  // Throws Refusal if it is not served.
  const Endpoint& Signature(const std::string& key) const;

  int64_t number = 0;
  std::string platform;  // As the Open Inference Protocol names formats.
  std::map<std::string, Endpoint>
      endpoints;  // By signature. Only a SavedModel may lack the default.
};

class HostedModel {
 public:
  struct State {
    std::shared_ptr<const Version> live = {};
    std::map<int64_t, std::string> refused = {};  // Why each version that was tried is not served.
    bool withdrawn = false;
  };

  HostedModel(std::string name, const Settings& settings);

  const std::string& name() const { return name_; }
  State state() const;
  Queue& queue() { return queue_; }
  Metrics& metrics() { return metrics_; }

  // The version in service, if it is the one asked for, or `number` is empty. Else throws Refusal.
  std::shared_ptr<const Version> Live(const std::string& number) const;

  // No two of the next three may be called at once.

  // Serves the newest version under `path` that loads. Files that have changed since the last call
  // may still be being written, and are left for the next. Returns whether there is any version.
  bool Follow(const std::filesystem::path& path);
  // The same at once, and trying again those that failed. Returns the newest one's failure, if any.
  std::exception_ptr Load(const std::filesystem::path& path);
  // Serves nothing until the next Load.
  void Withdraw();

 private:
  // What was last seen of one version's files.
  struct Sighting {
    std::string fingerprint = {};
    std::exception_ptr failure = {};
  };

  bool Choose(const std::filesystem::path& path, bool at_once);
  void Try(int64_t number, const std::filesystem::path& path);
  void Serve(std::shared_ptr<const Version> version);

  const std::string name_;
  const Settings& settings_;
  Metrics metrics_;
  Queue queue_;

  std::map<int64_t, Sighting> seen_;
  std::string live_fingerprint_;

  mutable std::mutex mutex_;
  State state_;
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_HOSTED_MODEL_H_
