#ifndef FRIEZE_CLI_JSON_H_
#define FRIEZE_CLI_JSON_H_

#include <string>
#include <vector>

#include "cli/results.h"

namespace frieze::cli {

// One object, in ASCII, that starts with "ok" and ends with "diagnostics". Bytes that are not UTF-8
// become U+FFFD. A tensor's "values" are flat and row-major, and those that JSON has no number for
// are strings: "nan", "-inf", "1+2j".
std::string JsonText(const Result& result);

// In Chrome's trace event format, the nodes laid end to end.
std::string TraceText(const std::vector<tooling::NodeTime>& nodes);

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_JSON_H_
