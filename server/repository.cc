#include "server/repository.h"

#include <condition_variable>
#include <utility>
#include <vector>

#include "api/front_end.h"
#include "server/layout.h"
#include "server/message.h"

namespace frieze::server {

Repository::Repository(const Settings& settings) : settings_(settings) {
  try {
    NoticeSoleModel();
    if (sole_name_.empty() && (!settings.name.empty() || !settings.selection.outputs.empty() ||
                               !settings.selection.signature.empty())) {
      throw CannotServe("--name, --output and --signature are for one model, and " +
                        Quote(settings.path) + " is a repository");
    }
    for (const auto& [name, path] : Paths()) {
      const std::shared_ptr<HostedModel> model = FindOrMake(name);
      const std::exception_ptr failure = model->Load(path);
      const HostedModel::State state = model->state();
      if (!state.live && !sole_name_.empty()) std::rethrow_exception(failure);
      Keep(model, state.live || !state.refused.empty());
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw CannotServe("cannot read " + Quote(error.path1().string()) + ": " +
                      error.code().message());
  }
  if (models_.empty()) settings.tell(Quote(settings.path) + " holds no model yet");
  if (settings.poll != Clock::duration()) {
    watcher_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
  }
}

Repository::Models Repository::models() const {
  const std::lock_guard lock(mutex_);
  return models_;
}

std::shared_ptr<HostedModel> Repository::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = models_.find(name); found != models_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, model] : models_) names.push_back(known);
  throw Refusal(kNotFound, "there is no model ", Quote(name), tooling::Suggestion(name, names));
}

void Repository::Load(const std::string& name) {
  const std::lock_guard lock(loading_);
  const std::map<std::string, std::filesystem::path> paths = Paths();
  if (!paths.contains(name)) throw Refusal(kNotFound, "there is no model ", Quote(name));
  const std::shared_ptr<HostedModel> model = FindOrMake(name);
  const std::exception_ptr failure = model->Load(paths.at(name));
  Keep(model, /*has_versions=*/true);
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    throw Refusal(kBadRequest, "the newest version of ", Quote(name),
                  " is not served: ", error.what());
  }
}

void Repository::Unload(const std::string& name) {
  const std::lock_guard lock(loading_);
  Find(name)->Withdraw();
}

// An empty folder may yet turn out to be either.
void Repository::NoticeSoleModel() {
  if (!sole_name_.empty() || !models().empty() || !IsOneModel(settings_.path)) return;
  sole_name_ = settings_.name.empty() ? ModelName(settings_.path) : settings_.name;
}

std::map<std::string, std::filesystem::path> Repository::Paths() {
  NoticeSoleModel();
  if (sole_name_.empty()) return ModelsIn(settings_.path);
  return {{sole_name_, settings_.path}};
}

std::shared_ptr<HostedModel> Repository::FindOrMake(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  return models_.contains(name) ? models_.at(name) : std::make_shared<HostedModel>(name, settings_);
}

void Repository::Keep(const std::shared_ptr<HostedModel>& model, bool has_versions) {
  const std::lock_guard lock(mutex_);
  if (has_versions) {
    models_[model->name()] = model;
  } else {
    models_.erase(model->name());
  }
}

// A folder that cannot be read changes nothing of what is served from it.
void Repository::Poll() {
  const std::lock_guard lock(loading_);
  std::string trouble;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const std::exception& error) {
      trouble = error.what();
    }
  };
  attempt([&] {
    std::map<std::string, std::filesystem::path> paths = Paths();
    for (const auto& [name, model] : models()) paths.try_emplace(name);
    for (const auto& entry : paths) {
      const std::shared_ptr<HostedModel> model = FindOrMake(entry.first);
      attempt([&] { Keep(model, model->Follow(entry.second)); });
    }
  });
  if (!trouble.empty() && trouble != last_trouble_) settings_.tell(trouble);
  last_trouble_ = trouble;
}

void Repository::Watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, settings_.poll, [&] { return stop.stop_requested(); })) {
    Poll();
  }
}

}  // namespace frieze::server
