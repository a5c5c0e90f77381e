#include "server/hosted_model.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "api/tooling.h"
#include "server/layout.h"
#include "server/message.h"

namespace frieze::server {
namespace {

// Returns the key that it is served under too: the default, unless a SavedModel has only others.
std::pair<Model, std::string> Open(const std::filesystem::path& version, Selection selection) {
  try {
    const Model model = Model::Load(ModelFileOf(version));
    const std::vector<std::string> keys = tooling::SignatureKeys(model);
    std::string key = kDefaultSignature;
    if (selection.signature.empty() && keys.size() > 1 &&
        !std::count(keys.begin(), keys.end(), key)) {
      key = selection.signature = keys[0];
    }
    return {model.Select(selection), key};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidModel && error.code() != ErrorCode::kInvalidInput) throw;
    throw CannotServe(error.what());
  }
}

std::string PlatformOf(const tooling::Summary& summary) {
  if (summary.format == "onnx") return "onnx_onnxv1";
  return summary.signatures.empty() ? "tensorflow_graphdef" : "tensorflow_savedmodel";
}

// `about` starts each line that is told.
std::shared_ptr<const Version> LoadVersion(int64_t number, const std::filesystem::path& path,
                                           const Settings& settings, const std::string& about) {
  const auto [model, key] = Open(path, settings.selection);
  const tooling::Summary summary = tooling::Summarize(model);
  auto version = std::make_shared<Version>();
  version->number = number;
  version->platform = PlatformOf(summary);
  const Endpoint& main = version->endpoints.try_emplace(key, model, settings.session).first->second;
  main.session();
  for (const std::string& output : main.outputs_left_out()) {
    settings.tell(about + " leaves out output " + Quote(output) +
                  ": the protocols cannot carry it");
  }
  for (const tooling::Summary::Signature& signature : summary.signatures) {
    if (signature.key == key) continue;
    try {
      version->endpoints.try_emplace(signature.key, model.Select({.signature = signature.key}),
                                     settings.session);
    } catch (const Error& error) {
      settings.tell(about + " leaves out signature " + Quote(signature.key) + ": " + error.what());
    }
  }
  return version;
}

}  // namespace

const Endpoint& Version::Signature(const std::string& key) const {
  if (const auto found = endpoints.find(key); found != endpoints.end()) return found->second;
  const auto name = [](std::string* out, const auto& entry) { *out += Quote(entry.first); };
  throw Refusal(kBadRequest, "the model serves no signature ", Quote(key), "; it serves ",
                absl::StrJoin(endpoints, ", ", name));
}

HostedModel::HostedModel(std::string name, const Settings& settings)
    : name_(std::move(name)),
      settings_(settings),
      queue_(settings, tooling::ProcessorCount(), metrics_) {}

HostedModel::State HostedModel::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

std::shared_ptr<const Version> HostedModel::Live(const std::string& number) const {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<const Version>& live = state_.live;
  int64_t wanted = -1;
  const bool is_number = absl::SimpleAtoi(number, &wanted);
  if (live && (number.empty() || (is_number && wanted == live->number))) return live;

  const auto& refused = state_.refused;
  const std::string* reason = nullptr;
  if (number.empty() && !refused.empty()) reason = &refused.rbegin()->second;
  if (is_number && refused.contains(wanted)) reason = &refused.at(wanted);
  throw Refusal(kNotFound, "model ", Quote(name_), " has no version ",
                number.empty() ? "" : Quote(number) + " ", "in service",
                live ? absl::StrCat(", but has version ", live->number) : "",
                state_.withdrawn ? ": it was unloaded"
                : reason         ? ": " + *reason
                                 : "");
}

bool HostedModel::Follow(const std::filesystem::path& path) {
  return state().withdrawn ? !VersionsOf(path).empty() : Choose(path, /*at_once=*/false);
}

std::exception_ptr HostedModel::Load(const std::filesystem::path& path) {
  seen_.clear();
  {
    const std::lock_guard lock(mutex_);
    state_.withdrawn = false;
  }
  if (Choose(path, /*at_once=*/true)) return seen_.rbegin()->second.failure;
  return std::make_exception_ptr(CannotServe("there is no model at " + Quote(path.string())));
}

void HostedModel::Withdraw() {
  Serve(nullptr);
  const std::lock_guard lock(mutex_);
  state_.withdrawn = true;
}

bool HostedModel::Choose(const std::filesystem::path& path, bool at_once) {
  const VersionPaths versions = VersionsOf(path);
  const auto is_gone = [&](const auto& entry) { return !versions.contains(entry.first); };
  // A version that is moved away and replaced is missing only for a moment.
  const bool has_lost_some = std::erase_if(seen_, is_gone) > 0;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(state_.refused, is_gone);
  }
  if (has_lost_some) return true;
  if (versions.empty()) Serve(nullptr);

  for (const auto& [number, version] : versions) {
    const std::shared_ptr<const Version> live = state().live;
    const bool has_live_number = live && live->number == number;
    Sighting& seen = seen_[number];
    const std::string fingerprint = Fingerprint(version);
    if (fingerprint != seen.fingerprint) {
      seen = {fingerprint};
      if (!at_once) break;
    }
    if (has_live_number && fingerprint == live_fingerprint_) break;
    if (!seen.failure) Try(number, version);
    if (!seen.failure || has_live_number) break;
  }
  return !versions.empty();
}

void HostedModel::Try(int64_t number, const std::filesystem::path& path) {
  const std::string about = absl::StrCat("version ", number, " of ", Quote(name_));
  try {
    Serve(LoadVersion(number, path, settings_, about));
    live_fingerprint_ = seen_[number].fingerprint;
    settings_.tell(about + " is in service");
  } catch (const std::exception& error) {
    seen_[number].failure = std::current_exception();
    metrics_.Update([](Counts& counts) { ++counts.failed_loads; });
    settings_.tell(about + " is not served: " + error.what());
    const std::lock_guard lock(mutex_);
    state_.refused[number] = error.what();
  }
}

void HostedModel::Serve(std::shared_ptr<const Version> version) {
  metrics_.Update([&](Counts& counts) {
    counts.live = version != nullptr;
    if (version) counts.version = version->number;
  });
  if (!version && state().live) settings_.tell(Quote(name_) + " is out of service");
  const std::lock_guard lock(mutex_);
  if (version) state_.refused.erase(version->number);
  state_.live.swap(version);  // The old one is freed after the lock.
}

}  // namespace frieze::server
