#include "cli/html.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/text.h"
#include "cli/wording.h"

namespace frieze::cli {
namespace {

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --page: #f6f5f1; --card: #fff; --ink: #1f2328; --dim: #656d76;
  --line: #e4e2db; --shape: #0b5cad; --good: #1a7f37; --warning: #9a6700; --error: #cf222e; }
@media (prefers-color-scheme: dark) {
  :root { --page: #14171a; --card: #1d2125; --ink: #e6e8ea; --dim: #969fa8; --line: #30363d;
    --shape: #79b8ff; --good: #56d364; --warning: #e3b341; --error: #ff7b72; }
}
body { max-width: 68rem; margin: 0 auto; padding: 2rem 1rem; background: var(--page);
  color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.7rem; }
h2 { margin: 0 0 .5rem; color: var(--dim); font-size: .78rem; letter-spacing: .07em;
  text-transform: uppercase; }
header p { margin: .3rem 0 1.5rem; color: var(--dim); }
section { margin: 1rem 0; padding: 1rem 1.25rem; background: var(--card);
  border: 1px solid var(--line); border-radius: 10px; }
table { width: 100%; border-collapse: collapse; table-layout: fixed; }
td { padding: .35rem 1rem .35rem 0; border-top: 1px solid var(--line); vertical-align: top; }
td, pre { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
.values td + td, .conditions td:first-child, .findings td + td { color: var(--shape); }
.conditions td + td { color: var(--dim); }
.findings td:first-child { width: 7rem; }
summary { cursor: pointer; }
pre { margin: .6rem 0 0; padding-left: .9rem; border-left: 3px solid; white-space: pre-wrap; }
pre span { color: var(--ink); }
.good { color: var(--good); } .warning { color: var(--warning); } .error { color: var(--error); }
input { box-sizing: border-box; width: 100%; padding: .5rem .75rem; background: var(--page);
  color: inherit; font: inherit; border: 1px solid var(--line); border-radius: 6px; }
output { display: block; margin: .4rem 0; color: var(--dim); font-size: .85rem; }
</style>
)";

// The page around it chooses the other colours, and the fonts.
constexpr char kFragmentHead[] = R"(<div class="frieze-report">
<style>
div.frieze-report section h2 { margin: .8em 0 .2em; font-size: 1em; font-weight: bold; }
div.frieze-report section table { margin: 0; }
div.frieze-report section td { text-align: left; font-family: monospace; }
div.frieze-report pre { padding-left: .9em; border-left: 3px solid; white-space: pre-wrap; }
.frieze-report .good { color: #2da44e; } .frieze-report .warning { color: #bf8700; }
.frieze-report .error { color: #e5484d; }
</style>
)";

constexpr char kSearchBox[] =
    R"(<input type="search" aria-label="Search" placeholder="Search by name, dtype or size">
<output></output>
)";

constexpr char kSearchScript[] = R"(<script>
const box = document.querySelector("input");
const rows = [...box.parentNode.querySelectorAll("tr")];
const texts = rows.map(row => [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase());
box.oninput = () => {
  const words = box.value.toLowerCase().split(/\s+/);
  rows.forEach((row, i) => row.hidden = !words.every(word => texts[i].includes(word)));
  document.querySelector("output").value =
      `${rows.filter(row => !row.hidden).length} of ${rows.length} shown`;
};
box.oninput();
</script>
</html>
)";

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

// The arguments of these three are HTML.
std::string Section(const char* heading, const std::string& content) {
  if (content.empty()) return "";
  return absl::StrCat("<section>\n<h2>", heading, "</h2>\n", content, "</section>\n");
}

std::string Table(const char* kind, const std::string& rows) {
  return rows.empty() ? "" : absl::StrCat("<table class=\"", kind, "\">\n", rows, "</table>\n");
}

std::string TableRow(const std::string& left, const std::string& right) {
  return absl::StrCat("<tr><td>", left, "</td><td>", right, "</td></tr>\n");
}

std::string Values(const std::vector<ValueInfo>& values) {
  std::string rows;
  for (const ValueInfo& info : values)
    rows += TableRow(Escaped(info.name), Escaped(TypeText(info)));
  return Table("values", rows);
}

// A long list opens on a click.
std::string Nodes(const std::vector<std::string>& nodes) {
  std::string some = Escaped(SomeOf(nodes)), all = Escaped(absl::StrJoin(nodes, ", "));
  if (some == all) return all;
  return absl::StrCat("<details><summary>", some, "</summary>", all, "</details>");
}

std::string Conditions(const std::vector<Constraint>& constraints) {
  std::string rows;
  for (const Constraint& c : constraints) rows += TableRow(Escaped(c.condition), Nodes(c.nodes));
  return Table("conditions", rows);
}

std::string Findings(const Checked& checked) {
  std::string rows;
  for (const Row& row : ExtraFindings(checked)) rows += TableRow(Escaped(row[0]), Escaped(row[1]));
  return Table("findings", rows);
}

std::string Messages(const std::vector<Diagnostic>& diagnostics, Diagnostic::Severity severity) {
  const char* kind = severity == Diagnostic::Severity::kError ? "error" : "warning";
  std::string out;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity != severity) continue;
    absl::StrAppend(&out, "<pre class=\"", kind, "\"><span>");
    for (const std::string& line : DiagnosticLines(diagnostic)) out += Escaped(line) + "\n";
    out += "</span></pre>\n";
  }
  return out;
}

std::string Verdict(const Report& report, const std::vector<Diagnostic>& diagnostics) {
  const bool has_errors = !Messages(diagnostics, Diagnostic::Severity::kError).empty();
  const char* verdict = !report.ok   ? R"(<b class="error">Has conflicts</b>)"
                        : has_errors ? R"(<b class="error">Has errors</b>)"
                                     : R"(<b class="good">No conflicts</b>)";
  return absl::StrCat("<p>", verdict, " &middot; ", ResolvedText(report), "</p>");
}

std::string Sections(const Checked& checked, const std::vector<Diagnostic>& diagnostics) {
  const Report& report = checked.report;
  return absl::StrCat(Section(report.ok ? "Errors" : "Conflicts",
                              Messages(diagnostics, Diagnostic::Severity::kError)),
                      Section("Warnings", Messages(diagnostics, Diagnostic::Severity::kWarning)),
                      Section("Inputs", Values(report.inputs)),
                      Section("Outputs", Values(report.outputs)),
                      Section("Contract", Conditions(Requirements(report))),
                      Section("Assumed by the shapes shown", Conditions(report.assumptions)),
                      Section("Sizes that depend on data", Conditions(Variations(report))),
                      Section("Checked only at run time", Nodes(report.unchecked)),
                      Section("Findings", Findings(checked)));
}

}  // namespace

std::string HtmlPage(const std::string& title, const Checked& checked,
                     const std::vector<Diagnostic>& diagnostics) {
  return absl::StrCat(
      kHead, "<title>", Escaped(title), "</title>\n<header><h1>", Escaped(title), "</h1>\n",
      Verdict(checked.report, diagnostics), "</header>\n", Sections(checked, diagnostics),
      Section("Tensors", kSearchBox + Values(checked.report.tensors)), kSearchScript);
}

std::string HtmlFragment(const Checked& checked, const std::vector<Diagnostic>& diagnostics) {
  return absl::StrCat(kFragmentHead, Verdict(checked.report, diagnostics), "\n",
                      Sections(checked, diagnostics), "</div>\n");
}

}  // namespace frieze::cli
