// The findings of `check` in words, for the terminal and the web page alike.

#ifndef FRIEZE_CLI_WORDING_H_
#define FRIEZE_CLI_WORDING_H_

#include <string>
#include <vector>

#include "cli/results.h"
#include "cli/text.h"

namespace frieze::cli {

// As many of the names as make a short line, and how many more there are.
std::string SomeOf(const std::vector<std::string>& names);

std::string BytesText(double bytes);

// "N=2, seq=513".
std::string ExampleText(const tooling::Example& example);

// The contract on sizes, and then that on values.
std::vector<Constraint> Requirements(const Report& report);
// The sizes that depend on data, with their bounds.
std::vector<Constraint> Variations(const Report& report);

// The message and its notes, which are indented unless they are advice.
std::vector<std::string> DiagnosticLines(const Diagnostic& diagnostic);

// "3 of 4 tensors resolved".
std::string ResolvedText(const Report& report);

// A heading and its text for batching, --accepts and --cost. An empty heading goes on.
std::vector<Row> ExtraFindings(const Checked& checked);

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_WORDING_H_
