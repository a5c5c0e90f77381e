#include "cli/command.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "cli/display.h"
#include "cli/flags.h"
#include "cli/html.h"
#include "cli/json.h"
#include "cli/verbs.h"

namespace frieze::cli {
namespace {

Result Perform(const Options& options) {
  switch (options.verb) {
    case Verb::kInspect:
      return Inspect(options);
    case Verb::kCheck:
      return Check(options);
    case Verb::kDiff:
      return Diff(options);
    case Verb::kRun:
    case Verb::kGrad:
      return Run(options);
    case Verb::kBench:
      return Bench(options);
    case Verb::kServe:
      return Serve(options);
    case Verb::kOps:
      break;
  }
  return ListOps(options);
}

Result Failure(ExitStatus status, const char* code, const std::string& message) {
  return {.status = status, .diagnostics = {{.code = code, .message = message}}};
}

Result Failure(const Error& error) {
  switch (error.code()) {
    case ErrorCode::kInvalidModel:
      return Failure(ExitStatus::kMisfit, "conflict", error.what());
    case ErrorCode::kInvalidInput:
      return Failure(ExitStatus::kMisfit, "invalid-input", error.what());
    case ErrorCode::kUnsupported:
      return Failure(ExitStatus::kUnsupported, "unsupported", error.what());
    case ErrorCode::kDeadline:
      return Failure(ExitStatus::kUnsupported, "deadline", error.what());
    case ErrorCode::kOutOfMemory:
      return Failure(ExitStatus::kUnsupported, "out-of-memory", error.what());
    case ErrorCode::kInternal:
      break;
  }
  return Failure(ExitStatus::kFault, "internal", std::string("a fault in Frieze: ") + error.what());
}

// A reader that has had enough, as in `frieze ops | head -1`, is no failure.
bool Print(const std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (written || errno == EPIPE) return true;
  std::fprintf(stderr, "error: cannot write to standard output: %s\n", std::strerror(errno));
  return false;
}

ExitStatus Show(const Result& result, bool json) {
  const bool printed = Print(json ? JsonText(result) : FindingsText(result));
  const bool colour = isatty(STDERR_FILENO) && std::getenv("NO_COLOR") == nullptr;
  std::fputs(DiagnosticsText(result, colour).c_str(), stderr);
  return printed ? result.status : ExitStatus::kWrongCall;
}

ExitStatus Obey(int argc, const char* const* argv) {
  // Until the flags are parsed, which may itself fail.
  bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  try {
    const std::variant<Options, std::string> parsed = ParseFlags(argc, argv);
    if (const auto* help = std::get_if<std::string>(&parsed)) {
      return Print(*help) ? ExitStatus::kSuccess : ExitStatus::kWrongCall;
    }
    const auto& options = std::get<Options>(parsed);
    json = options.json;
    return Show(Perform(options), json);
  } catch (const WrongCall& error) {
    return Show(Failure(ExitStatus::kWrongCall, "wrong-call", error.what()), json);
  } catch (const Error& error) {
    return Show(Failure(error), json);
  } catch (const std::bad_alloc&) {
    return Show(Failure(Error(ErrorCode::kOutOfMemory, "out of memory")), json);
  } catch (const std::exception& error) {
    return Show(Failure(Error(ErrorCode::kInternal, error.what())), json);
  }
}

}  // namespace

int Main(int argc, const char* const* argv) {
  std::signal(SIGPIPE, SIG_IGN);
  return static_cast<int>(Obey(argc, argv));
}

std::string ReportText(const Report& report) {
  const Result result = ResultOf(report);
  return FindingsText(result) + DiagnosticsText(result, /*colour=*/false);
}

std::string ReportHtml(const Report& report) {
  const Result result = ResultOf(report);
  return HtmlFragment(std::get<Checked>(result.findings), result.diagnostics);
}

}  // namespace frieze::cli
