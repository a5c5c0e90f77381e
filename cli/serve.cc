// The verb `serve`, which unlike the others prints as it goes.

#include <sys/eventfd.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/job.h"
#include "cli/text.h"
#include "cli/verbs.h"
#include "server/server.h"

namespace frieze::cli {
namespace {

constexpr char kTokenVariable[] = "FRIEZE_TOKEN";

// Without what an editor puts around it. An empty one is a slip, and must not open the server.
std::string Token(absl::string_view text, const std::string& source) {
  text = absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF"));
  const auto is_allowed = [](char c) { return absl::ascii_isgraph(c) && c != '%'; };
  if (text.empty() || !std::all_of(text.begin(), text.end(), is_allowed)) {
    throw WrongCall(source + " must hold one token of ASCII, with no space or % in it");
  }
  return std::string(text);
}

std::string ReadToken(const std::string& path) {
  if (path.empty()) {
    const char* text = std::getenv(kTokenVariable);
    return text ? Token(text, kTokenVariable) : "";
  }
  std::ifstream file(path, std::ios::binary);
  char text[4096];
  file.read(text, sizeof(text));
  if (!file.eof()) throw WrongCall("cannot read a token from " + Quote(path));
  return Token(absl::string_view(text, file.gcount()), Quote(path));
}

// One write, so that the lines of two threads do not mix.
void Say(std::FILE* stream, const std::string& line) {
  std::fputs((line + "\n").c_str(), stream);
  std::fflush(stream);
}

void Tell(const std::string& news) {
  std::string text;
  for (const std::string& line : std::vector<std::string>(absl::StrSplit(news, '\n'))) {
    text += (text.empty() ? "" : "\n  ") + Printable(line);
  }
  Say(stderr, text);
}

// A file that SIGTERM or SIGINT makes readable. The same signal again ends the program at once.
int StopFile() {
  static const int file = eventfd(0, EFD_CLOEXEC);
  struct sigaction action = {};
  action.sa_handler = [](int) { eventfd_write(file, 1); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGTERM, SIGINT}) sigaction(signal, &action, nullptr);
  return file;
}

// The usual soft limit is no more than the connections allowed.
void AllowManyFiles() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Result Serve(const Options& options) {
  server::Settings settings = options.server;
  settings.path = options.model;
  settings.selection = {.signature = options.signature, .outputs = options.outputs};
  settings.session = SessionOptionsOf(options);
  settings.token = ReadToken(options.token_file);
  settings.tell = Tell;
  if (options.log_requests) settings.log = [](const std::string& line) { Say(stderr, line); };
  if (settings.name.find('/') != std::string::npos) throw WrongCall("--name cannot have a / in it");

  AllowManyFiles();
  try {
    server::Serve(settings, StopFile(), [&](const std::string& url) {
      Say(options.json ? stderr : stdout, "listening on " + url);
    });
  } catch (const server::CannotServe& error) {
    throw WrongCall(error.what());
  }
  return {};
}

}  // namespace frieze::cli
