// The program `frieze` as a library, for its own main() and for the Python package.

#ifndef FRIEZE_CLI_COMMAND_H_
#define FRIEZE_CLI_COMMAND_H_

#include <string>

#include "frieze/report.h"

namespace frieze::cli {

// Does what the command line says, and returns the exit status. It prints, and ignores SIGPIPE.
int Main(int argc, const char* const* argv);

// What `frieze check` prints, with the diagnostics last.
std::string ReportText(const Report& report);

// The same, to stand inside a web page.
std::string ReportHtml(const Report& report);

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_COMMAND_H_
