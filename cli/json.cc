#include "cli/json.h"

#include <cmath>
#include <utility>

#include "api/report_json.h"
#include "cli/elements.h"

namespace frieze::cli {
namespace {

using tooling::Json;
using tooling::OneLine;
using tooling::ToJson;

template <class Item>
Json ToJson(const std::vector<Item>& items);

Json ToJson(const tooling::Acceptance& acceptance) {
  if (acceptance.verdict == tooling::Acceptance::kProved) return {{"verdict", "proved"}};
  const bool refuted = acceptance.verdict == tooling::Acceptance::kRefuted;
  return {{"verdict", refuted ? "refuted" : "unknown"},
          {"condition", acceptance.condition},
          {"node", acceptance.node},
          {"example", refuted ? Json(acceptance.example) : Json()}};
}

Json ToJson(const tooling::Cost& cost) {
  return {{"flops", ToJson(cost.flops)},
          {"peak_bytes", ToJson(cost.peak_bytes)},
          {"peak_node", cost.peak_node},
          {"peak_found_at", cost.peak_at_large_sizes ? Json(tooling::Cost::kLargeSize) : Json()},
          {"uncounted", cost.uncounted}};
}

Json ToJson(const tooling::Difference& difference) {
  return {{"code", difference.code},
          {"message", difference.message},
          {"example", difference.example.empty() ? Json() : Json(difference.example)}};
}

Json ToJson(const DataDependentSize& size) {
  return {{"symbol", size.symbol}, {"node", size.node}, {"at_most", ToJson(size.at_most)}};
}

Json ToJson(const Diagnostic& diagnostic) {
  return {{"severity", diagnostic.severity == Diagnostic::Severity::kError ? "error" : "warning"},
          {"code", diagnostic.code},
          {"node", diagnostic.node.empty() ? Json() : Json(diagnostic.node)},
          {"message", diagnostic.message},
          {"notes", diagnostic.notes}};
}

Json ToJson(const tooling::Summary::Lacking& op) {
  return {{"op", op.what}, {"nodes", op.nodes}, {"first_node", op.first_node}};
}

Json ToJson(const tooling::NodeTime& time) {
  return {{"node", time.node},           {"op_type", time.op_type}, {"op", time.op},
          {"shape", time.output_shape},  {"ms", time.milliseconds}, {"flops", time.flops},
          {"gflops", GigaflopRate(time)}};
}

Json ToJson(const tooling::NodeName& node) {
  return {{"name", node.name}, {"op", node.op_type.empty() ? Json() : Json(node.op_type)}};
}

Json ToJson(const OpTime& time) {
  return {{"op", time.op},
          {"nodes", time.nodes},
          {"ms", time.milliseconds},
          {"flops", time.flops},
          {"gflops", GigaflopRate(time)}};
}

template <class Item>
Json ToJson(const std::vector<Item>& items) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(ToJson(item));
  return array;
}

void Add(Json&, std::monostate) {}

void Add(Json& json, const Inspection& model) {
  json["format"] = model.summary.format;
  json["metadata"] = model.metadata;
  json["signatures"] = Json::array();
  for (const auto& [key, inputs, outputs] : model.summary.signatures) {
    json["signatures"].push_back({{"key", key}, {"inputs", inputs}, {"outputs", outputs}});
  }
  json["inputs"] = ToJson(model.inputs);
  json["outputs"] = ToJson(model.outputs);
  json["ops"] = model.summary.op_counts;
  json["parameters"] = model.summary.parameters;
  json["parameter_bytes"] = model.summary.parameter_bytes;
  json["unsupported"] = ToJson(model.summary.unsupported);
}

void Add(Json& json, const tooling::Neighbourhood& around) {
  json["node"] = ToJson(around.node);
  for (const char* key : {"inputs", "outputs"}) json[key] = Json::array();
  for (const tooling::Link& link : around.inputs) {
    Json& input = json["inputs"].emplace_back(ToJson(link.tensor));
    input["producer"] = link.nodes.empty() ? Json() : ToJson(link.nodes[0]);
  }
  for (const tooling::Link& link : around.outputs) {
    json["outputs"].emplace_back(ToJson(link.tensor))["readers"] = ToJson(link.nodes);
  }
}

void Add(Json& json, const Checked& checked) {
  const Report& report = checked.report;
  json["complete"] = report.complete;
  json["inputs"] = ToJson(report.inputs);
  json["outputs"] = ToJson(report.outputs);
  if (checked.list_tensors) json["tensors"] = ToJson(report.tensors);
  json["contract"] = ToJson(report.contract);
  json["value_contract"] = ToJson(report.value_contract);
  json["assumptions"] = ToJson(report.assumptions);
  json["data_dependent"] = ToJson(report.data_dependent);
  json["unchecked"] = report.unchecked;
  if (checked.batch_obstacle) json["batching"] = tooling::BatchingJson(*checked.batch_obstacle);
  if (checked.acceptance) json["accepts"] = ToJson(*checked.acceptance);
  if (checked.cost) json["cost"] = ToJson(*checked.cost);
}

void Add(Json& json, const Comparison& comparison) {
  json["differences"] = ToJson(comparison.differences);
}

// Only keeps the place for OutputsText.
void Add(Json& json, const Evaluation& /*run*/) { json["outputs"] = Json::array(); }

void Add(Json& json, const Measurement& measured) {
  json["inputs"] = ToJson(measured.inputs);
  json["threads"] = measured.threads;
  json["isa"] = measured.isa;
  json["runs"] = measured.runs;
  json["load_ms"] = measured.load_ms;
  json["first_run_ms"] = measured.first_run_ms;
  json["min_ms"] = measured.min_ms;
  json["median_ms"] = measured.median_ms;
  json["p90_ms"] = measured.p90_ms;
  json["peak_rss_mb"] = measured.peak_rss_mb;
  if (measured.nodes.empty()) return;
  json["nodes"] = ToJson(measured.nodes);
  json["ops"] = ToJson(measured.ops);
}

void Add(Json& json, const OpList& list) {
  for (const auto& [format, ops] : list.by_format) json[format] = ops;
}

// A list of objects gets a line for each.
std::string MemberText(const Json& member) {
  if (!member.is_array() || member.empty() || !member[0].is_object()) return OneLine(member);
  std::string out;
  for (const Json& item : member) out += (out.empty() ? "[\n    " : ",\n    ") + OneLine(item);
  return out + "\n  ]";
}

template <class T>
std::string ValueText(const T& element, const Tensor& native, int64_t index) {
  if constexpr (std::is_same_v<T, std::string>) return OneLine(element);
  std::string text = ElementText(native, index);
  if constexpr (std::floating_point<T>) {
    if (std::isfinite(element)) return text.find_first_of(".e") == text.npos ? text + ".0" : text;
  }
  return std::integral<T> ? text : '"' + text + '"';
}

// `members` and then the values. As a tree of Json, those would take many times their memory.
void AppendWithValues(const Json& members, const Value& value, std::string& out) {
  out += OneLine(members);
  out.pop_back();
  if (value.kind() == ValueKind::kTensor) {
    out += R"(,"values":[)";
    const Tensor native = Native(value.tensor());
    VisitElements(native, [&](auto elements) {
      for (size_t i = 0; i < elements.size(); ++i) {
        out.append(i == 0 ? "" : ",").append(ValueText(elements[i], native, i));
      }
    });
  } else {
    out += R"(,"items":[)";
    for (size_t i = 0; i < value.items().size(); ++i) {
      if (i > 0) out += ',';
      const Value& item = value.items()[i];
      AppendWithValues(ToJson(InfoOf({std::to_string(i), item})), item, out);
    }
  }
  out += "]}";
}

std::string OutputsText(const Evaluation& run) {
  std::string out;
  for (const NamedValue& output : run.outputs) {
    out += out.empty() ? "[\n    " : ",\n    ";
    Json members = ToJson(InfoOf(output));
    if (const auto match = run.matches.find(output.name); match != run.matches.end()) {
      members["matches"] = match->second;
    }
    if (run.list_values) {
      AppendWithValues(members, output.value, out);
    } else {
      out += OneLine(members);
    }
  }
  out += out.empty() ? "[]" : "\n  ]";
  return out;
}

}  // namespace

std::string TraceText(const std::vector<tooling::NodeTime>& nodes) {
  Json events = Json::array();
  double start = 0;
  for (const tooling::NodeTime& node : nodes) {
    const double microseconds = 1000 * node.milliseconds;
    events.push_back({{"name", node.node},
                      {"cat", node.op},
                      {"ph", "X"},
                      {"ts", start},
                      {"dur", microseconds},
                      {"pid", 1},
                      {"tid", 1},
                      {"args", ToJson(node)}});
    start += microseconds;
  }
  return "{\n  \"traceEvents\": " + MemberText(events) + "\n}\n";
}

std::string JsonText(const Result& result) {
  Json json;
  json["ok"] = result.status == ExitStatus::kSuccess;
  std::visit([&](const auto& findings) { Add(json, findings); }, result.findings);
  json["diagnostics"] = ToJson(result.diagnostics);

  const auto* run = std::get_if<Evaluation>(&result.findings);
  std::string out;
  for (const auto& member : json.items()) {
    out += out.empty() ? "{\n  \"" : ",\n  \"";
    out += member.key() + "\": ";
    out += run && member.key() == "outputs" ? OutputsText(*run) : MemberText(member.value());
  }
  return std::move(out) + "\n}\n";
}

}  // namespace frieze::cli
