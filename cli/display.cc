#include "cli/display.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/elements.h"
#include "cli/tensor_text.h"
#include "cli/text.h"
#include "cli/wording.h"

namespace frieze::cli {
namespace {

constexpr size_t kShortCondition = 32;
constexpr int64_t kMostItemsShown = 10;
constexpr size_t kMostMetadataBytes = 80;
constexpr size_t kSlowestNodes = 25;

// Adds `section` to `rows`, with `heading` beside its first row.
void AddSection(std::vector<Row>& rows, std::string heading, std::vector<Row> section) {
  for (Row& row : section) {
    row.insert(row.begin(), std::exchange(heading, ""));
    rows.push_back(std::move(row));
  }
}

template <class Items, class MakeRow>
std::vector<Row> RowsOf(const Items& items, const MakeRow& make_row) {
  std::vector<Row> rows;
  rows.reserve(items.size());
  for (const auto& item : items) rows.push_back(make_row(item));
  return rows;
}

Row InfoRow(const ValueInfo& info) { return {info.name, TypeText(info)}; }
Row LineRow(const std::string& line) { return {line}; }

// The items, between commas, in lines that leave room for a heading.
std::vector<Row> Paragraph(std::vector<std::string> items) {
  for (size_t i = 0; i + 1 < items.size(); ++i) items[i] += ",";
  return RowsOf(Wrap(items, kLineWidth - 14), LineRow);
}

std::string TimeText(double ms) {
  return absl::StrFormat("%.*f ms", ms < 0.1 ? 4 : ms < 10 ? 3 : 1, ms);
}

// A long condition has its nodes on the next line, and so does not widen its column.
std::vector<Row> ConstraintRows(const std::vector<Constraint>& constraints) {
  std::vector<Row> rows;
  for (const Constraint& constraint : constraints) {
    const bool is_long = constraint.condition.size() > kShortCondition;
    if (is_long) rows.push_back({constraint.condition});
    rows.push_back({is_long ? "" : constraint.condition, SomeOf(constraint.nodes)});
  }
  return rows;
}

std::string Text(std::monostate) { return ""; }

std::string Text(const Inspection& model) {
  const tooling::Summary& summary = model.summary;
  std::multimap<int64_t, std::string, std::greater<>> by_count;
  for (const auto& [op, count] : summary.op_counts) by_count.emplace(count, op);
  std::vector<std::string> ops;
  int64_t nodes = 0;
  for (const auto& [count, op] : by_count) {
    ops.push_back(absl::StrFormat("%d %s", count, op));
    nodes += count;
  }

  std::vector<Row> rows = {{"format", summary.format}};
  AddSection(
      rows, "metadata", RowsOf(model.metadata, [](const auto& entry) -> Row {
        const bool cut = entry.second.size() > kMostMetadataBytes;
        return {entry.first, entry.second.substr(0, kMostMetadataBytes) + (cut ? "..." : "")};
      }));
  AddSection(rows, "signatures", RowsOf(summary.signatures, [](const auto& signature) -> Row {
               return {signature.key,
                       absl::StrFormat("(%s) -> (%s)", absl::StrJoin(signature.inputs, ", "),
                                       absl::StrJoin(signature.outputs, ", "))};
             }));
  AddSection(rows, "inputs", RowsOf(model.inputs, InfoRow));
  AddSection(rows, "outputs", RowsOf(model.outputs, InfoRow));
  rows.push_back({"size", absl::StrFormat("%s, %s (%s)", Count(nodes, "node"),
                                          Count(summary.parameters, "parameter"),
                                          BytesText(summary.parameter_bytes))});
  AddSection(rows, "ops", Paragraph(ops));
  AddSection(rows, "unsupported", RowsOf(summary.unsupported, [](const auto& op) -> Row {
               return {absl::StrFormat("%s (%s, first %s)", op.what, Count(op.nodes, "node"),
                                       Quote(op.first_node))};
             }));
  return Columns(rows);
}

std::string Text(const Checked& checked) {
  const Report& report = checked.report;
  std::vector<Row> rows;
  AddSection(rows, "inputs", RowsOf(report.inputs, InfoRow));
  AddSection(rows, "outputs", RowsOf(report.outputs, InfoRow));
  if (checked.list_tensors) AddSection(rows, "tensors", RowsOf(report.tensors, InfoRow));
  AddSection(rows, "requires", ConstraintRows(Requirements(report)));
  std::vector<std::string> assumed;
  for (const Constraint& assumption : report.assumptions) assumed.push_back(assumption.condition);
  if (!assumed.empty()) rows.push_back({"assumes", SomeOf(assumed)});
  AddSection(rows, "varies", ConstraintRows(Variations(report)));
  if (!report.unchecked.empty()) rows.push_back({"unchecked", SomeOf(report.unchecked)});
  for (const Row& finding : ExtraFindings(checked)) {
    const std::vector<std::string> words = absl::StrSplit(finding[1], ' ');
    AddSection(rows, finding[0], RowsOf(Wrap(words, kLineWidth - 14), LineRow));
  }
  std::string out = Columns(rows) + ResolvedText(report) + "\n";
  for (const std::string& path : checked.written) out += "wrote " + Printable(path) + "\n";
  return out;
}

std::string Text(const Comparison& comparison) {
  if (comparison.differences.empty()) {
    return "the new model accepts all that the old one did, and answers in the same shapes\n";
  }
  return Columns(RowsOf(comparison.differences, [](const tooling::Difference& difference) -> Row {
    return {difference.code, difference.message};
  }));
}

std::string MapText(const Value& map) {
  const Tensor keys = Native(map.items()[0].tensor()), values = Native(map.items()[1].tensor());
  std::vector<std::string> entries;
  for (int64_t i = 0; i < std::min(keys.size(), kMostItemsShown); ++i) {
    entries.push_back(ElementText(keys, i) + ": " + ElementText(values, i));
  }
  if (keys.size() > kMostItemsShown) entries.emplace_back("...");
  return "{" + absl::StrJoin(entries, ", ") + "}";
}

std::string ValueText(const NamedValue& named, const std::string& indent) {
  if (named.value.kind() == ValueKind::kMap) {
    return indent + Columns({{Printable(named.name), MapText(named.value)}});
  }
  std::string out = indent + Columns({InfoRow(InfoOf(named))});
  if (named.value.kind() == ValueKind::kTensor) {
    for (const std::string& line : TensorLines(named.value.tensor())) {
      absl::StrAppendFormat(&out, "%s  %s\n", indent, line);
    }
    return out;
  }
  int index = 0;
  for (const Value& item : named.value.items()) {
    if (index == kMostItemsShown) {
      return out + indent + "  ... of " + Count(named.value.items().size(), "item") + "\n";
    }
    out += ValueText({absl::StrFormat("[%d]", index++), item}, indent + "  ");
  }
  return out;
}

std::string Text(const Evaluation& run) {
  std::string out;
  if (run.list_values) {
    for (const NamedValue& output : run.outputs) out += ValueText(output, "");
    return out;
  }
  out = Columns(RowsOf(run.outputs, [&](const NamedValue& output) {
    Row row = InfoRow(InfoOf(output));
    if (const auto match = run.matches.find(output.name); match != run.matches.end()) {
      row.emplace_back(match->second ? "matches" : "differs");
    }
    return row;
  }));
  return run.saved_to.empty() ? out : out + "saved to " + Printable(run.saved_to) + "\n";
}

template <class Time>
std::string RateText(const Time& time) {
  return time.flops > 0 ? absl::StrFormat("%.1f", GigaflopRate(time)) : "";
}

std::string ProfileText(const Measurement& measured) {
  double total = 0;
  for (const OpTime& op : measured.ops) total += op.milliseconds;
  const auto timed = [total](double ms, Row row) {
    row.insert(row.begin(), {absl::StrFormat("%.3f", ms),
                             absl::StrFormat("%.1f%%", total > 0 ? 100 * ms / total : 0)});
    return row;
  };

  std::multimap<double, const tooling::NodeTime*, std::greater<>> by_time;
  for (const tooling::NodeTime& node : measured.nodes) by_time.emplace(node.milliseconds, &node);
  std::vector<Row> nodes = {{"ms", "share", "GFLOP/s", "op", "output", "node"}};
  double rest = total;
  for (const auto& [ms, node] : by_time) {
    if (nodes.size() > kSlowestNodes) break;
    const std::string shape = "[" + absl::StrJoin(node->output_shape, ", ") + "]";
    nodes.push_back(timed(ms, {RateText(*node), node->op, shape, node->node}));
    rest -= ms;
  }
  if (by_time.size() > kSlowestNodes) {
    const std::string others = Count(by_time.size() - kSlowestNodes, "other node");
    nodes.push_back(timed(rest, {"", others + ", which --json lists"}));
  }

  std::vector<Row> ops = {{"ms", "share", "GFLOP/s", "nodes", "op"}};
  for (const OpTime& op : measured.ops) {
    ops.push_back(timed(op.milliseconds, {RateText(op), std::to_string(op.nodes), op.op}));
  }
  return "\n" + Columns(nodes, {0, 1, 2}) + "\n" + Columns(ops, {0, 1, 2, 3});
}

std::string Text(const Measurement& measured) {
  std::vector<Row> rows;
  AddSection(rows, "inputs", RowsOf(measured.inputs, InfoRow));
  rows.insert(rows.end(),
              {{"threads", std::to_string(measured.threads)},
               {"kernels", measured.isa},
               {"load", TimeText(measured.load_ms)},
               {"first run", TimeText(measured.first_run_ms)},
               {"median", absl::StrFormat("%s over %s (fastest %s, 90th percentile %s)",
                                          TimeText(measured.median_ms), Count(measured.runs, "run"),
                                          TimeText(measured.min_ms), TimeText(measured.p90_ms))},
               {"peak memory", BytesText(measured.peak_rss_mb * (1 << 20))}});
  if (!measured.trace.empty()) rows.push_back({"trace", measured.trace});
  return Columns(rows) + (measured.nodes.empty() ? "" : ProfileText(measured));
}

std::string NodeText(const tooling::NodeName& node) {
  return node.name + " (" + (node.op_type.empty() ? "an input of the model" : node.op_type) + ")";
}

// A row for each node at the other end of each link.
std::vector<Row> LinkRows(const std::vector<tooling::Link>& links, const std::string& direction) {
  std::vector<Row> rows;
  for (const tooling::Link& link : links) {
    rows.push_back(InfoRow(link.tensor));
    for (const tooling::NodeName& node : link.nodes) {
      if (&node != link.nodes.data()) rows.push_back({"", ""});
      rows.back().push_back(direction + NodeText(node));
    }
  }
  return rows;
}

std::string Text(const tooling::Neighbourhood& around) {
  std::vector<Row> rows = {{"node", NodeText(around.node)}};
  AddSection(rows, "inputs", LinkRows(around.inputs, "from "));
  AddSection(rows, "outputs", LinkRows(around.outputs, "to "));
  return Columns(rows);
}

std::string Markdown(const OpList& list) {
  std::string page =
      "# Operators\n\n"
      "`frieze ops --markdown` writes this page. An operator may lack a rare attribute or dtype:\n"
      "`frieze inspect MODEL` names whatever a model needs and Frieze cannot run.\n";
  for (const auto& [format, ops] : list.by_format) {
    absl::StrAppendFormat(&page, "\n## %s\n\n%s:\n\n", format == "onnx" ? "ONNX" : "TensorFlow",
                          Count(ops.size(), "operator"));
    std::map<char, std::vector<std::string>> by_letter;
    for (const std::string& op : ops) by_letter[op[0]].push_back(op);
    for (const auto& [letter, names] : by_letter) {
      const char* margin = "- ";
      for (const Row& line : Paragraph(names)) page += std::exchange(margin, "  ") + line[0] + "\n";
    }
  }
  return page;
}

std::string Text(const OpList& list) {
  if (list.markdown) return Markdown(list);
  std::vector<Row> rows;
  for (const auto& [format, ops] : list.by_format) {
    if (!rows.empty()) rows.emplace_back();
    rows.push_back({format, Count(ops.size(), "operator")});
    AddSection(rows, "", Paragraph(ops));
  }
  return Columns(rows);
}

}  // namespace

std::string FindingsText(const Result& result) {
  return std::visit([](const auto& findings) { return Text(findings); }, result.findings);
}

std::string DiagnosticsText(const Result& result, bool colour) {
  std::string out;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    const bool is_error = diagnostic.severity == Diagnostic::Severity::kError;
    if (colour) out += is_error ? "\033[1;31m" : "\033[1;33m";
    out += is_error ? "error: " : "warning: ";
    if (colour) out += "\033[0m";
    for (const std::string& line : DiagnosticLines(diagnostic)) out += Printable(line) + "\n";
  }
  return out;
}

}  // namespace frieze::cli
