// The models under the served path, kept in step with it.

#ifndef FRIEZE_SERVER_REPOSITORY_H_
#define FRIEZE_SERVER_REPOSITORY_H_

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

#include "server/hosted_model.h"
#include "server/settings.h"

namespace frieze::server {

// A client's name for a model is only ever looked up among those found. It never becomes a path.
class Repository {
 public:
  using Models = std::map<std::string, std::shared_ptr<HostedModel>>;

  // Loads every model. If the path is a single one that cannot be served, it throws why.
  explicit Repository(const Settings& settings);

  Models models() const;

  // These throw Refusal.
  std::shared_ptr<HostedModel> Find(const std::string& name) const;
  void Load(const std::string& name);
  void Unload(const std::string& name);

 private:
  void NoticeSoleModel();
  std::map<std::string, std::filesystem::path> Paths();
  std::shared_ptr<HostedModel> FindOrMake(const std::string& name) const;
  void Keep(const std::shared_ptr<HostedModel>& model, bool has_versions);
  void Poll();
  void Watch(const std::stop_token& stop);

  const Settings& settings_;

  std::mutex loading_;
  std::string sole_name_;  // Empty for a repository of many.
  std::string last_trouble_;

  mutable std::mutex mutex_;
  Models models_;

  std::jthread watcher_;
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_REPOSITORY_H_
