#include "server/datatypes.h"
#include "server/open_inference.h"

namespace frieze::server::open_inference {
namespace {

using tooling::Json;
using tooling::OneLine;

// The protocol has no word for an unknown rank.
std::vector<int64_t> Sizes(const ValueInfo& info) {
  if (!info.shape) return {-1};
  std::vector<int64_t> sizes;
  for (const Size& size : *info.shape) sizes.push_back(size.value.value_or(-1));
  return sizes;
}

Json Described(const std::vector<ValueInfo>& infos) {
  Json list = Json::array();
  for (const ValueInfo& info : infos) {
    list.push_back({{"name", info.name},
                    {"datatype", DatatypeOf(info.dtype)->open_inference},
                    {"shape", Sizes(info)}});
  }
  return list;
}

// In Triton's configuration, a model that batches leaves out its first size.
Json Configured(const std::vector<ValueInfo>& infos, bool batches) {
  Json list = Json::array();
  for (const ValueInfo& info : infos) {
    const std::vector<int64_t> sizes = Sizes(info);
    const std::string type =
        info.dtype == DType::kString ? "STRING" : DatatypeOf(info.dtype)->open_inference;
    list.push_back({{"name", info.name},
                    {"data_type", "TYPE_" + type},
                    {"format", "FORMAT_NONE"},
                    {"dims", std::vector(sizes.begin() + (batches ? 1 : 0), sizes.end())}});
  }
  return list;
}

}  // namespace

Reply ServerMetadata() {
  return {OneLine({{"name", "frieze"},
                   {"version", FRIEZE_VERSION},
                   {"extensions", Json::array({"binary_tensor_data", "model_configuration",
                                               "model_repository", "statistics"})}})};
}

Reply Metadata(const HostedModel& model, const Version& version) {
  const Endpoint& endpoint = version.Signature(kDefaultSignature);
  Json json = {{"name", model.name()},
               {"versions", Json::array({std::to_string(version.number)})},
               {"platform", version.platform},
               {"inputs", Described(endpoint.inputs())},
               {"outputs", Described(endpoint.outputs())}};
  json.update(endpoint.Contract());
  return {OneLine(json)};
}

Reply Config(const HostedModel& model, const Version& version, const Settings& settings) {
  const Endpoint& endpoint = version.Signature(kDefaultSignature);
  const bool batches = endpoint.rows().holds();
  return {OneLine({{"name", model.name()},
                   {"platform", version.platform},
                   {"backend", "frieze"},
                   {"max_batch_size", batches ? settings.max_batch : 0},
                   {"input", Configured(endpoint.inputs(), batches)},
                   {"output", Configured(endpoint.outputs(), batches)}})};
}

Reply Statistics(const Repository::Models& models) {
  Json list = Json::array();
  for (const auto& [name, model] : models) {
    const Counts counts = model->metrics().Read();
    if (!counts.live) continue;
    int64_t failures = 0;
    for (const auto& [status, count] : counts.requests) failures += status == kOk ? 0 : count;
    const Json success = {{"count", counts.seconds.count},
                          {"ns", static_cast<int64_t>(counts.seconds.sum * 1e9)}};
    list.push_back({{"name", name},
                    {"version", std::to_string(counts.version)},
                    {"inference_count", static_cast<int64_t>(counts.batch_size.sum)},
                    {"execution_count", counts.batch_size.count},
                    {"inference_stats", {{"success", success}, {"fail", {{"count", failures}}}}}});
  }
  return {OneLine({{"model_stats", list}})};
}

Reply Index(const Repository::Models& models, bool only_ready) {
  Json list = Json::array();
  for (const auto& [name, model] : models) {
    const HostedModel::State state = model->state();
    if (state.live) {
      list.push_back(
          {{"name", name}, {"version", std::to_string(state.live->number)}, {"state", "READY"}});
    }
    if (only_ready) continue;
    for (const auto& [number, reason] : state.refused) {
      list.push_back({{"name", name},
                      {"version", std::to_string(number)},
                      {"state", "UNAVAILABLE"},
                      {"reason", reason}});
    }
    if (!state.live && state.refused.empty()) {
      list.push_back({{"name", name},
                      {"state", "UNAVAILABLE"},
                      {"reason", state.withdrawn ? "unloaded" : "loading"}});
    }
  }
  return {OneLine(list)};
}

}  // namespace frieze::server::open_inference
