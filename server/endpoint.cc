#include "server/endpoint.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "api/elements.h"
#include "api/tooling.h"
#include "server/datatypes.h"
#include "server/message.h"

namespace frieze::server {
namespace {

bool IsCarried(const ValueInfo& info) {
  return info.kind == ValueKind::kTensor && DatatypeOf(info.dtype) != nullptr;
}

// The part of `model` that the protocols can carry.
Model Servable(const Model& model, Report& report, std::vector<std::string>& left_out) {
  report = model.Check();
  // A session refuses such a model at once, and in the words that `frieze run` has.
  const auto is_lack = [](const Diagnostic& found) { return found.code == "unsupported"; };
  if (!report.ok || std::any_of(report.diagnostics.begin(), report.diagnostics.end(), is_lack)) {
    std::ignore = Session(model);
  }
  Selection selection;
  for (const ValueInfo& output : report.outputs) {
    (IsCarried(output) ? selection.outputs : left_out).push_back(output.name);
  }
  if (selection.outputs.empty()) {
    throw Error(ErrorCode::kUnsupported, "the model has no output that the protocols can carry");
  }
  Model servable = left_out.empty() ? model : model.Select(selection);
  if (!left_out.empty()) report = servable.Check();
  for (const ValueInfo& input : report.inputs) {
    if (IsCarried(input)) continue;
    throw Error(ErrorCode::kUnsupported, absl::StrCat("the protocols cannot carry input ",
                                                      Quote(input.name), ": ", TypeText(input)));
  }
  report.tensors = std::vector<ValueInfo>();
  return servable;
}

Refusal NoSuch(const char* what, const std::string& name, const std::vector<ValueInfo>& infos) {
  const auto quote = [](std::string* out, const ValueInfo& info) { *out += Quote(info.name); };
  return Refusal(kBadRequest, "the model has no ", what, " ", Quote(name), "; it has ",
                 infos.empty() ? "none" : absl::StrJoin(infos, ", ", quote));
}

void CheckValues(const ValueConstraint& range, const Tensor& tensor) {
  tooling::VisitElements(tensor, [&]<class T>(std::span<const T> elements) {
    if constexpr (std::integral<T> && !std::is_same_v<T, bool>) {
      for (const T& element : elements) {
        if (!std::cmp_less(element, range.min) && !std::cmp_greater(element, range.max)) continue;
        throw Refusal(kBadRequest, "element ", &element - elements.data(), " of input ",
                      Quote(range.input), " is ", +element, ", but the model requires ", range.min,
                      " <= ", range.input, " <= ", range.max, ", as an index for ",
                      absl::StrJoin(range.nodes, ", "));
      }
    }
  });
}

}  // namespace

Endpoint::Endpoint(const Model& model, const SessionOptions& options)
    : model_(Servable(model, report_, left_out_)), rows_(model_), options_(options) {}

tooling::Json Endpoint::Contract() const {
  const auto list = [](const auto& items) {
    tooling::Json array = tooling::Json::array();
    for (const auto& item : items) array.push_back(tooling::ToJson(item));
    return array;
  };
  return {{"symbolic", {{"inputs", list(report_.inputs)}, {"outputs", list(report_.outputs)}}},
          {"complete", report_.complete},
          {"contract", list(report_.contract)},
          {"value_contract", list(report_.value_contract)},
          {"batching", tooling::BatchingJson(rows_.obstacle())}};
}

const Session& Endpoint::session() const {
  const std::lock_guard lock(mutex_);
  if (!session_) session_.emplace(model_, options_);
  return *session_;
}

const ValueInfo* Endpoint::Find(const std::vector<ValueInfo>& infos,
                                const std::string& name) const {
  for (const ValueInfo& info : infos) {
    if (info.name == name) return &info;
  }
  const std::string canonical = tooling::CanonicalName(model_, name);
  for (const ValueInfo& info : infos) {
    if (tooling::CanonicalName(model_, info.name) == canonical) return &info;
  }
  return nullptr;
}

const ValueInfo* Endpoint::FindInput(const std::string& name) const {
  const ValueInfo* input = Find(inputs(), name);
  if (!input && !tooling::Takes(session(), name)) throw NoSuch("input", name, inputs());
  return input;
}

const ValueInfo& Endpoint::FindOutput(const std::string& name) const {
  const ValueInfo* output = Find(outputs(), name);
  if (!output) throw NoSuch("output", name, outputs());
  return *output;
}

std::vector<NamedValue> Endpoint::Admit(const std::vector<NamedValue>& inputs) const {
  std::vector<NamedValue> admitted = tooling::Admitted(session(), inputs);
  for (const ValueConstraint& range : report_.value_contract) {
    for (const auto& [name, value] : admitted) {
      if (name == range.input) CheckValues(range, value.tensor());
    }
  }
  return admitted;
}

}  // namespace frieze::server
