#include "server/message.h"

#include "api/report_json.h"

namespace frieze::server {

Reply ErrorReply(int status, const std::string& reason) {
  return {tooling::OneLine({{"error", reason}}), status};
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string quoted = "\"";
  for (const char c : text.substr(0, kLongest)) quoted += c == '\0' ? "\\0" : std::string(1, c);
  return quoted + (text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace frieze::server
