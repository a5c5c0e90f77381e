// What the command line asks for.

#ifndef FRIEZE_CLI_OPTIONS_H_
#define FRIEZE_CLI_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/tooling.h"
#include "frieze/report.h"
#include "server/settings.h"

namespace frieze::cli {

enum class Verb { kInspect, kCheck, kDiff, kRun, kBench, kGrad, kServe, kOps };

// A flag's NAME=VALUE. An empty name stands for the model's only input.
template <class T>
struct Named {
  std::string name = {};
  T value = {};
};

// A float passes if |got - expected| <= absolute + relative * |expected|.
struct Tolerance {
  double relative = 1e-4;
  double absolute = 1e-5;
};

struct Options {
  Verb verb = Verb::kOps;
  bool json = false;

  std::string model = {};
  std::string new_model = {};  // For `diff`, where `model` is the old one.
  std::string signature = {};
  std::vector<std::string> outputs = {};
  std::vector<Named<std::vector<Size>>> shapes = {};
  std::map<std::string, int64_t> sizes = {};

  std::vector<Named<std::string>> inputs = {};
  std::vector<std::string> input_archives = {};
  bool random = false;
  tooling::PictureOptions picture = {};

  int threads = 0;
  bool no_optimize = false;
  bool no_winograd = false;
  std::optional<std::chrono::nanoseconds> timeout = {};
  size_t memory_limit = 0;

  std::string of = {};  // If not empty, what runs is its gradient.
  std::vector<std::string> wrt = {};
  int order = 1;

  std::string node = {};
  bool markdown = false;
  bool all = false;
  std::vector<std::string> accepts = {};
  bool cost = false;
  std::string annotate = {};
  std::string html = {};
  std::string save = {};
  std::string expect = {};
  Tolerance tolerance = {};
  int runs = 0;  // If 0, as many as take a second.
  bool profile = false;
  std::string trace = {};

  server::Settings server = {};
  std::string token_file = {};
  bool log_requests = false;
};

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_OPTIONS_H_
