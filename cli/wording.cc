#include "cli/wording.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace frieze::cli {
namespace {

constexpr size_t kShortLine = 60;

std::string VerdictText(const tooling::Acceptance& acceptance) {
  switch (acceptance.verdict) {
    case tooling::Acceptance::kProved:
      return "proved";
    case tooling::Acceptance::kRefuted:
      return "refuted by " + ExampleText(acceptance.example);
    case tooling::Acceptance::kUnknown:
      break;
  }
  return "unknown";
}

std::string FlopsText(double flops) {
  constexpr std::string_view kPrefixes = "kMGTPE";
  size_t prefix = 0;
  for (flops /= 1000; flops >= 999.5; flops /= 1000) ++prefix;
  return absl::StrFormat("%.3g %cFLOP", flops, kPrefixes[prefix]);
}

std::string AmountText(const Size& amount, const std::string& unit, std::string rounded(double)) {
  if (!amount.value) {
    return amount.expression.empty() ? "too many " + unit + "s to count"
                                     : amount.expression + " " + unit + "s";
  }
  const std::string exact = Count(*amount.value, unit);
  return *amount.value < 1024 ? exact : exact + " (" + rounded(*amount.value) + ")";
}

}  // namespace

std::string SomeOf(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0 && text.size() + names[i].size() > kShortLine) {
      return absl::StrFormat("%s and %d more", text, names.size() - i);
    }
    text += (i > 0 ? ", " : "") + names[i];
  }
  return text;
}

std::string BytesText(double bytes) {
  if (bytes < 1 << 10) return absl::StrFormat("%.0f bytes", bytes);
  if (bytes < 1 << 20) return absl::StrFormat("%.1f KiB", bytes / (1 << 10));
  return absl::StrFormat("%.1f MiB", bytes / (1 << 20));
}

std::string ExampleText(const tooling::Example& example) {
  return example.empty() ? "every size" : absl::StrJoin(example, ", ", absl::PairFormatter("="));
}

std::vector<Constraint> Requirements(const Report& report) {
  std::vector<Constraint> all = report.contract;
  for (const ValueConstraint& range : report.value_contract) {
    all.push_back({absl::StrCat(range.min, " <= ", range.input, " <= ", range.max), range.nodes});
  }
  return all;
}

std::vector<Constraint> Variations(const Report& report) {
  std::vector<Constraint> all;
  for (const DataDependentSize& size : report.data_dependent) {
    const std::string most =
        size.at_most.value ? std::to_string(*size.at_most.value) : size.at_most.expression;
    all.push_back({most.empty() ? size.symbol : size.symbol + " <= " + most, {size.node}});
  }
  return all;
}

std::vector<std::string> DiagnosticLines(const Diagnostic& diagnostic) {
  std::vector<std::string> lines = absl::StrSplit(diagnostic.message, '\n');
  for (const std::string& note : diagnostic.notes) {
    lines.push_back(note.starts_with("help: ") ? note : "  " + note);
  }
  return lines;
}

std::string ResolvedText(const Report& report) {
  const auto is_resolved = [](const ValueInfo& info) {
    if (info.kind != ValueKind::kTensor) return info.dtype.has_value();
    return info.dtype && info.shape &&
           std::count(info.shape->begin(), info.shape->end(), Size()) == 0;
  };
  return absl::StrFormat("%d of %d tensors resolved",
                         std::count_if(report.tensors.begin(), report.tensors.end(), is_resolved),
                         report.tensors.size());
}

std::vector<Row> ExtraFindings(const Checked& checked) {
  std::vector<Row> rows;
  if (const std::optional<std::string>& obstacle = checked.batch_obstacle) {
    rows.push_back({"batches", obstacle->empty() ? "yes: rows do not affect one another"
                                                 : "no: " + *obstacle});
  }
  if (checked.acceptance) {
    rows.push_back(
        {"accepts", absl::StrJoin(checked.range, ", ") + ": " + VerdictText(*checked.acceptance)});
  }
  if (!checked.cost) return rows;
  const tooling::Cost& cost = *checked.cost;
  rows.push_back({"compute", AmountText(cost.flops, "FLOP", FlopsText)});
  rows.push_back({"memory", AmountText(cost.peak_bytes, "byte", BytesText)});
  if (!cost.peak_node.empty()) {
    std::string place = "of activations at " + cost.peak_node + ", the peak";
    if (cost.peak_at_large_sizes) {
      absl::StrAppend(&place, " where each open size is ", tooling::Cost::kLargeSize);
    }
    rows.push_back({"", place});
  }
  if (!cost.uncounted.empty()) rows.push_back({"uncounted", SomeOf(cost.uncounted)});
  return rows;
}

}  // namespace frieze::cli
