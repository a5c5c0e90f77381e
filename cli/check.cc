// The verbs that judge a model by its shapes.

#include <utility>

#include "absl/strings/str_format.h"
#include "api/batching.h"
#include "api/front_end.h"
#include "api/tooling.h"
#include "cli/html.h"
#include "cli/job.h"
#include "cli/text.h"
#include "cli/verbs.h"
#include "cli/wording.h"

namespace frieze::cli {
namespace {

Diagnostic NotAccepted(const tooling::Acceptance& acceptance) {
  const std::string demand = acceptance.node + " requires " + acceptance.condition;
  if (acceptance.verdict == tooling::Acceptance::kUnknown) {
    return {.code = "unknown",
            .node = acceptance.node,
            .message = "cannot tell whether the model takes all that --accepts allows: " + demand};
  }
  return {.code = "not-accepted",
          .node = acceptance.node,
          .message = absl::StrFormat("--accepts allows %s, but %s", ExampleText(acceptance.example),
                                     demand)};
}

}  // namespace

Result ResultOf(Report report) {
  Result result = {.diagnostics = std::exchange(report.diagnostics, {})};
  for (Diagnostic& diagnostic : result.diagnostics) {
    if (diagnostic.code != "unsupported") continue;
    diagnostic.severity = Diagnostic::Severity::kError;
    result.status = ExitStatus::kUnsupported;
  }
  if (!report.ok) result.status = ExitStatus::kMisfit;
  result.findings = Checked{.report = std::move(report)};
  return result;
}

Result Check(const Options& options) {
  const Model model = OpenModel(options);
  Result result = ResultOf(model.Check());
  auto& checked = std::get<Checked>(result.findings);
  checked.list_tensors = options.all;

  // Past a conflict, the shapes are not to be built on.
  const bool sound = checked.report.ok;
  if (sound) checked.batch_obstacle = tooling::RowProof(model).obstacle();
  if (sound && !options.accepts.empty()) {
    checked.range = options.accepts;
    checked.acceptance = BlamingTheCall([&] { return tooling::Accepts(model, options.accepts); });
    if (checked.acceptance->verdict != tooling::Acceptance::kProved) {
      result.diagnostics.push_back(NotAccepted(*checked.acceptance));
      result.status = ExitStatus::kMisfit;
    }
  }
  if (sound && options.cost) checked.cost = tooling::CostOf(model);
  if (sound && !options.annotate.empty()) {
    BlamingTheCall([&] { tooling::WriteAnnotated(model, options.model, options.annotate); });
    checked.written.push_back(options.annotate);
  }
  if (!options.html.empty()) {
    const std::string page = HtmlPage(options.model, checked, result.diagnostics);
    BlamingTheCall([&] { tooling::WriteFile(options.html, page); });
    checked.written.push_back(options.html);
  }
  return result;
}

Result Diff(const Options& options) {
  const Model before = OpenModel(options);
  Options of_new = options;
  of_new.model = options.new_model;
  const Comparison comparison = {tooling::Diff(before, OpenModel(of_new))};
  if (comparison.differences.empty()) return {comparison};
  const std::string message =
      absl::StrFormat("%s is not proved to stand in for %s: %s", Quote(options.new_model),
                      Quote(options.model), Count(comparison.differences.size(), "difference"));
  return {comparison, ExitStatus::kMisfit, {{.code = "differs", .message = message}}};
}

}  // namespace frieze::cli
