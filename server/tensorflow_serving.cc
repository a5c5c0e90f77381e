#include "server/tensorflow_serving.h"

#include <span>
#include <vector>

#include "absl/strings/str_join.h"
#include "api/elements.h"
#include "server/datatypes.h"
#include "server/json_reader.h"
#include "server/json_writer.h"

namespace frieze::server::tensorflow_serving {
namespace {

using tooling::Json;
using tooling::OneLine;
using Type = Parsed::value_t;

// As protobuf spells a map of TensorInfo, where a 64-bit integer is a string.
Json Described(const std::vector<ValueInfo>& infos) {
  Json map = Json::object();
  for (const ValueInfo& info : infos) {
    Json sizes = Json::array();
    for (const Size& size : info.shape.value_or(std::vector<Size>())) {
      sizes.push_back(
          {{"size", std::to_string(size.value.value_or(-1))}, {"name", size.expression}});
    }
    map[info.name] = {{"dtype", DatatypeOf(info.dtype)->tensorflow},
                      {"tensor_shape", {{"dim", sizes}, {"unknown_rank", !info.shape}}},
                      {"name", info.name}};
  }
  return map;
}

const Endpoint& EndpointOf(const Version& version, const Parsed& request) {
  const Parsed* named = OptionalMember(request, "signature_name", Type::string, "the request");
  return version.Signature(!named || *named == "" ? kDefaultSignature : named->get<std::string>());
}

bool NamesItsInputs(const Parsed& value) { return value.is_object() && !IsBase64(value); }

class InputReader {
 public:
  explicit InputReader(const Endpoint& endpoint) : endpoint_(endpoint) {}

  // "inputs": a tensor, or an object of them.
  std::vector<NamedValue> Columns(const Parsed& columns) && {
    if (!NamesItsInputs(columns)) {
      Add(SoleName(), columns);
    } else {
      for (const auto& column : columns.items()) Add(column.key(), column.value());
    }
    return std::move(inputs_);
  }

  // "instances": a list of tensors, or of objects of them.
  std::vector<NamedValue> Rows(const Parsed& instances) && {
    if (instances.empty()) throw Refusal(kBadRequest, R"("instances" is empty)");
    if (!NamesItsInputs(instances[0])) {
      Add(SoleName(), instances);
      return std::move(inputs_);
    }
    for (const auto& first : instances[0].items()) {
      std::vector<const Parsed*> rows;
      for (const Parsed& instance : instances) {
        if (instance.size() != instances[0].size() || !instance.contains(first.key())) {
          throw Refusal(kBadRequest, "instance ", rows.size(),
                        " names other inputs than the first");
        }
        rows.push_back(&instance[first.key()]);
      }
      Add(first.key(), rows);
    }
    return std::move(inputs_);
  }

 private:
  const std::string& SoleName() const {
    if (endpoint_.inputs().size() == 1) return endpoint_.inputs()[0].name;
    throw Refusal(kBadRequest, "the model has ", endpoint_.inputs().size(),
                  " inputs, so the request must name each in an object");
  }

  void Add(const std::string& name, const auto& nested) {
    const ValueInfo* input = endpoint_.FindInput(name);
    if (input == nullptr) return;
    const std::string owner = "input " + Quote(name);
    inputs_.push_back({name, ToTensor(Flatten(nested, owner), *input->dtype, owner)});
  }

  const Endpoint& endpoint_;
  std::vector<NamedValue> inputs_;
};

// The outputs whole, or one row of each. A sole output has no name.
void AppendOutputs(const std::vector<std::string>& names, const std::vector<Tensor>& outputs,
                   std::optional<int64_t> row, std::string& out) {
  const bool are_named = outputs.size() > 1;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (are_named) absl::StrAppend(&out, i == 0 ? "{" : ",", OneLine(names[i]), ":");
    const Tensor& tensor = outputs[i];
    AppendNested(tensor, std::span(tensor.shape()).subspan(row ? 1 : 0),
                 row ? *row * (tensor.size() / tensor.shape()[0]) : 0,
                 names[i].ends_with("_bytes") ? Base64::kAlways : Base64::kIfNotText, out);
  }
  if (are_named) out += '}';
}

void AppendPredictions(const std::vector<std::string>& names, const std::vector<Tensor>& outputs,
                       std::string& out) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].rank() > 0 && outputs[i].shape()[0] == outputs[0].shape()[0]) continue;
    throw Refusal(kBadRequest, "output ", Quote(names[i]), " has shape [",
                  absl::StrJoin(outputs[i].shape(), ", "),
                  R"(], so the outputs cannot be listed by row; send "inputs", not "instances")");
  }
  out += '[';
  for (int64_t row = 0; row < outputs[0].shape()[0]; ++row) {
    if (row > 0) out += ',';
    AppendOutputs(names, outputs, row, out);
  }
  out += ']';
}

}  // namespace

Reply ModelStatus(const HostedModel& model, const std::string& number) {
  Json list = Json::array();
  const auto add = [&](int64_t version, const char* state, const std::string& reason) {
    if (!number.empty() && number != std::to_string(version)) return;
    list.push_back(
        {{"version", std::to_string(version)},
         {"state", state},
         {"status",
          {{"error_code", reason.empty() ? "OK" : "UNKNOWN"}, {"error_message", reason}}}});
  };
  const HostedModel::State state = model.state();
  if (state.live) add(state.live->number, "AVAILABLE", "");
  for (const auto& [version, reason] : state.refused) add(version, "END", reason);
  if (list.empty()) add(model.Live(number)->number, "AVAILABLE", "");
  return {OneLine({{"model_version_status", list}})};
}

Reply Metadata(const HostedModel& model, const Version& version) {
  Json signatures = Json::object(), contracts = Json::object();
  for (const auto& [key, endpoint] : version.endpoints) {
    signatures[key] = {{"inputs", Described(endpoint.inputs())},
                       {"outputs", Described(endpoint.outputs())},
                       {"method_name", "tensorflow/serving/predict"}};
    contracts[key] = endpoint.Contract();
  }
  const Json spec = {
      {"name", model.name()}, {"signature_name", ""}, {"version", std::to_string(version.number)}};
  return {OneLine({{"model_spec", spec},
                   {"metadata", {{"signature_def", {{"signature_def", signatures}}}}},
                   {"contracts", contracts}})};
}

Reply Predict(HostedModel& model, const Version& version, const Request& http,
              const Settings& settings) {
  Call call;
  bool by_row = false;
  {
    const Parsed request = ParseObject(http.body(), http, settings);
    const Parsed* instances = OptionalMember(request, "instances", Type::array, "the request");
    by_row = instances != nullptr;
    if (by_row == request.contains("inputs")) {
      throw Refusal(kBadRequest, R"(the request must have either "instances" or "inputs")");
    }
    const Endpoint& endpoint = EndpointOf(version, request);
    call = {&endpoint, endpoint.Admit(by_row ? InputReader(endpoint).Rows(*instances)
                                             : InputReader(endpoint).Columns(request["inputs"]))};
    for (const ValueInfo& output : endpoint.outputs()) call.outputs.push_back(output.name);
  }
  std::vector<Tensor> outputs = model.queue().Run(call);
  for (Tensor& output : outputs) output = tooling::Native(output);

  Reply reply = {by_row ? R"({"predictions":)" : R"({"outputs":)"};
  if (by_row) {
    AppendPredictions(call.outputs, outputs, reply.body);
  } else {
    AppendOutputs(call.outputs, outputs, std::nullopt, reply.body);
  }
  reply.body += '}';
  return reply;
}

}  // namespace frieze::server::tensorflow_serving
