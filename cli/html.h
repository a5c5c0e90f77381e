#ifndef FRIEZE_CLI_HTML_H_
#define FRIEZE_CLI_HTML_H_

#include <string>
#include <vector>

#include "cli/results.h"

namespace frieze::cli {

// A page that needs no other file. Nothing from the model reaches it unescaped.
std::string HtmlPage(const std::string& title, const Checked& checked,
                     const std::vector<Diagnostic>& diagnostics);

// The same without the list of tensors, to stand inside another page such as a notebook.
std::string HtmlFragment(const Checked& checked, const std::vector<Diagnostic>& diagnostics);

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_HTML_H_
