#include "cli/flags.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "api/front_end.h"
#include "cli/failure.h"
#include "cli/pictures.h"
#include "cli/spelling.h"
#include "cli/text.h"

namespace frieze::cli {
namespace {

constexpr int kMaxThreads = 4096;
constexpr int kMaxRuns = 100'000'000;
constexpr absl::Duration kMaxTimeout = absl::Hours(1'000'000);  // The clock's range is 292 years.

constexpr char kExitStatuses[] = R"(Exit status:
  0  success
  1  the model has a conflict, the inputs do not fit it, or a comparison differs
  2  a wrong call, or a file that cannot be read or written
  3  something unsupported, or past a limit of size, memory or time
  4  a fault in Frieze)";

// Declares the flags of one verb, which fill in `options`.
class VerbFlags {
 public:
  VerbFlags(CLI::App& app, Options& options, Verb verb, const char* name, const char* about)
      : verb_(*app.add_subcommand(name, about)), options_(options) {
    verb_.footer("");
    verb_.callback([&options, verb] { options.verb = verb; });
    Switch("--json", options.json, "Print JSON");
  }

  VerbFlags& File(const char* name, std::string& path, const char* about) {
    verb_.add_option(name, path, about)->type_name("")->required();
    return *this;
  }

  VerbFlags& Selecting() {
    Texts("-o,--output", "NAME", options_.outputs,
          "A tensor to compute; by default, the model's outputs");
    Text("--signature", "KEY", options_.signature, "The signature of a SavedModel");
    return *this;
  }

  VerbFlags& Model() {
    File("MODEL", options_.model, "An ONNX file, a binary or text GraphDef, or a SavedModel")
        .Selecting();
    Repeatable("--shape", "[NAME=]SIZES",
               "Fix or name an input's sizes, or fix an output's: 1,3,H,W",
               [&o = options_](const std::string& text) {
                 const Named<std::string> shape = SplitName(text);
                 o.shapes.push_back({shape.name, ParseShape(shape.value)});
               });
    Repeatable("--set", "SYMBOL=SIZE", "Fix a named size: H=224",
               [&o = options_](const std::string& text) {
                 const Named<std::string> size = SplitName(text);
                 int64_t& number = o.sizes[size.name];
                 if (size.name.empty() || !absl::SimpleAtoi(size.value, &number) || number < 0) {
                   throw WrongCall("--set takes a symbol and a size, as H=224, not " + Quote(text));
                 }
               });
    return *this;
  }

  VerbFlags& Running() {
    Repeatable("-i,--input", "[NAME=]VALUE",
               "A .npy, .pb, JPEG or PNG file, a literal such as [1,2], or @FILE for its bytes",
               [&o = options_](const std::string& text) { o.inputs.push_back(SplitName(text)); });
    Repeatable("--inputs", "FILE.npz", "Many inputs, by key",
               [&o = options_](const std::string& path) { o.input_archives.push_back(path); });
    Switch("--random", options_.random, "Seeded random values for the inputs not given");
    Pictures(options_.picture);
    return Planning().Time("--timeout", options_.timeout,
                           "Stop a run after this long: 200ms, 1.5s, 2m");
  }

  VerbFlags& Planning() {
    return Count("--threads", options_.threads, 0, kMaxThreads, "The most threads; by default, all")
        .Switch("--no-optimize", options_.no_optimize, "Run node by node, as the file has it")
        .Switch("--no-winograd", options_.no_winograd, "Compute all convolutions directly: slower")
        .Bytes("--memory-limit", options_.memory_limit,
               "Refuse a run that needs more, weights aside: 512M, 2G");
  }

  VerbFlags& Serving(server::Settings& s) {
    constexpr int kMany = 1'000'000;
    return Text("--name", "NAME", s.name, "A single model's name; by default, from its path")
        .Text("--host", "ADDRESS", s.host, "Where to listen; by default 127.0.0.1")
        .Count("--port", s.port, 0, 65535, "By default 8000; 0 is any that is free")
        .Text("--token-file", "FILE", options_.token_file,
              "Require this bearer token; or set FRIEZE_TOKEN")
        .Switch("--log-requests", options_.log_requests, "Print a line of JSON for each request")
        .Time("--poll", s.poll, "How often to look for new versions; by default 1s, and 0 is never")
        .Count("--max-batch", s.max_batch, 1, kMany, "The most rows in a batch; by default 8")
        .Time("--batch-wait", s.batch_wait, "How long to wait for a batch to fill; by default 0")
        .Time("--timeout", s.timeout, "The time to queue and run, and then 504; by default 60s")
        .Count("--max-queue", s.max_queue, 0, kMany,
               "Requests that may wait for one model, and then 503; by default 128")
        .Bytes("--max-body", s.max_body, "The largest body, decompressed; by default 256M")
        .Count("--max-json-depth", s.max_json_depth, 1, 1000, "By default 64")
        .Count("--max-connections", s.max_connections, 1, kMany, "By default 1024")
        .Time("--client-timeout", s.client_timeout,
              "How long to bear with a slow or idle client; by default 30s");
  }

  VerbFlags& Evaluating() {
    return Running()
        .Text("--save", "FILE", options_.save,
              "Write the outputs as .npz, or a single one as .npy or .png")
        .Text("--expect", "FILE.npz", options_.expect,
              "Compute the tensors in this file, and compare")
        .Margin("--rtol", options_.tolerance.relative, "The relative tolerance")
        .Margin("--atol", options_.tolerance.absolute, "The absolute tolerance");
  }

  VerbFlags& Differentiating(bool always) {
    Text("--of", "TENSOR", options_.of, "The tensor whose sum is differentiated");
    Texts("--wrt", "TENSOR", options_.wrt, "An input, a weight, or a tensor in between");
    Count("--order", options_.order, 1, 2, "2 adds the gradient of each gradient's sum");
    verb_.get_option("--of")->required(always)->needs("--wrt");
    for (const char* flag : {"--wrt", "--order"}) verb_.get_option(flag)->needs("--of");
    return *this;
  }

  VerbFlags& Switch(const char* flag, bool& value, const char* about) {
    verb_.add_flag_callback(
        flag, [&value] { value = true; }, about);
    return *this;
  }

  VerbFlags& Text(const char* flag, const char* type, std::string& value, const char* about) {
    Once(flag, type, about, [flag, &value](const std::string& text) {
      if (text.empty()) throw WrongCall(std::string(flag) + " is given an empty value");
      value = text;
    });
    return *this;
  }

  VerbFlags& Texts(const char* flag, const char* type, std::vector<std::string>& values,
                   const char* about) {
    Repeatable(flag, type, about, [&values](const std::string& text) { values.push_back(text); });
    return *this;
  }

  VerbFlags& Count(const char* flag, int& value, int least, int most, const char* about) {
    Once(flag, "N", about, [=, &value](const std::string& text) {
      if (!absl::SimpleAtoi(text, &value) || value < least || value > most) {
        throw WrongCall(absl::StrFormat("%s takes a whole number from %d to %d, not %s", flag,
                                        least, most, Quote(text)));
      }
    });
    return *this;
  }

  // `value` is a duration, or an optional one.
  VerbFlags& Time(const char* flag, auto& value, const char* about) {
    Once(flag, "TIME", about, [flag, &value](const std::string& text) {
      absl::Duration time;
      if (!absl::ParseDuration(text, &time) || time < absl::ZeroDuration()) {
        throw WrongCall(flag + (" takes a time with its unit, as 200ms, not " + Quote(text)));
      }
      value = absl::ToChronoNanoseconds(std::min(time, kMaxTimeout));
    });
    return *this;
  }

  VerbFlags& Bytes(const char* flag, size_t& value, const char* about) {
    Once(flag, "SIZE", about, [flag, &value](const std::string& text) {
      const std::optional<size_t> bytes = tooling::ParseBytes(text);
      if (!bytes) throw WrongCall(flag + (" takes a size, as 512M, not " + Quote(text)));
      value = *bytes;
    });
    return *this;
  }

  VerbFlags& Margin(const char* flag, double& value, const char* about) {
    Once(flag, "X", absl::StrFormat("%s; by default %g", about, value),
         [flag, &value](const std::string& text) {
           if (!absl::SimpleAtod(text, &value) || !(value >= 0)) {
             throw WrongCall(std::string(flag) + " takes a number from 0 up, not " + Quote(text));
           }
         })
        ->needs("--expect");
    return *this;
  }

 private:
  using Take = std::function<void(const std::string&)>;

  void Pictures(tooling::PictureOptions& picture) {
    Once("--resize", "WxH", "Resize each picture; by default, only if the model fixes its size",
         [&picture](const std::string& text) { ParseResize(text, picture); });
    const auto numbers = [&](const char* flag, std::vector<float>& list, const char* about) {
      Once(flag, "X[,X,X]", about,
           [flag, &list](const std::string& text) { list = ParseChannelNumbers(flag, text); });
    };
    numbers("--scale", picture.scale, "Multiply a picture's samples, 0 to 255, by this: 1/255");
    numbers("--mean", picture.mean, "Then subtract this");
    numbers("--std", picture.deviation, "Then divide by this");
    Switch("--bgr", picture.bgr, "Give a picture's channels as blue, green, red");
  }

  CLI::Option* Once(const char* flag, const char* type, const std::string& about,
                    const Take& take) {
    const CLI::callback_t take_each = [take](const CLI::results_t& texts) {
      for (const std::string& text : texts) take(text);
      return true;
    };
    return verb_.add_option(flag, take_each, about)->type_name(type);
  }

  void Repeatable(const char* flag, const char* type, const char* about, const Take& take) {
    Once(flag, type, about, take)->take_all();
  }

  CLI::App& verb_;
  Options& options_;
};

void DeclareVerbs(CLI::App& app, Options& o) {
  VerbFlags(app, o, Verb::kInspect, "inspect", "List a model's inputs, outputs, ops and parameters")
      .Model()
      .Text("--node", "NAME", o.node, "Show only this node and its neighbours");
  VerbFlags(app, o, Verb::kCheck, "check", "Work out dtypes and shapes, without running anything")
      .Model()
      .Switch("--all", o.all, "List every tensor")
      .Texts("--accepts", "CONDITION", o.accepts,
             "Prove that all sizes like these are accepted: 'seq <= 512'")
      .Switch("--cost", o.cost, "Count FLOPs and peak activation memory")
      .Text("--annotate", "FILE", o.annotate, "Write a copy of the model with the shapes in it")
      .Text("--html", "FILE", o.html, "Write the findings as one web page");
  VerbFlags(app, o, Verb::kDiff, "diff", "Prove that one model can stand in for another")
      .File("OLD", o.model, "The model in use")
      .File("NEW", o.new_model, "It must accept all that OLD does, and answer in the same shapes")
      .Selecting();
  VerbFlags(app, o, Verb::kRun, "run", "Evaluate a model").Model().Evaluating();
  VerbFlags(app, o, Verb::kGrad, "grad", "Evaluate gradients")
      .Model()
      .Differentiating(true)
      .Evaluating();
  VerbFlags(app, o, Verb::kBench, "bench", "Measure load time, latency and peak memory")
      .Model()
      .Running()
      .Differentiating(false)
      .Count("--runs", o.runs, 1, kMaxRuns, "Timed runs; by default, as many as take a second")
      .Switch("--profile", o.profile, "Also time each node and each op")
      .Text("--trace", "FILE.json", o.trace,
            "Profile, and write the nodes' times as a Chrome trace");
  VerbFlags(app, o, Verb::kServe, "serve", "Answer Triton's and TensorFlow Serving's HTTP clients")
      .File("PATH", o.model, "A model, or a folder of them laid out as NAME/VERSION/")
      .Selecting()
      .Serving(o.server)
      .Planning();
  VerbFlags(app, o, Verb::kOps, "ops", "List the supported operators, by format")
      .Switch("--markdown", o.markdown, "Print them as a page of the manual");
}

void RefuseUnknownVerb(CLI::App& app, const std::string& word) {
  std::vector<std::string> verbs;
  for (const CLI::App* verb : app.get_subcommands(nullptr)) verbs.push_back(verb->get_name());
  if (word.starts_with('-') || std::count(verbs.begin(), verbs.end(), word) > 0) return;
  const std::string suggestion = tooling::Suggestion(word, verbs);
  throw WrongCall("there is no verb " + Quote(word) +
                  (suggestion.empty() ? "; see `frieze --help`" : suggestion));
}

}  // namespace

std::variant<Options, std::string> ParseFlags(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Frieze checks and runs frozen TensorFlow and ONNX models.", "frieze");
  app.set_version_flag("--version", std::string("frieze " FRIEZE_VERSION), "Print the version");
  app.footer(kExitStatuses);
  app.require_subcommand(0, 1);
  DeclareVerbs(app, options);
  if (argc > 1) RefuseUnknownVerb(app, argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion&) {
    return app.version() + "\n";
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> verbs = app.get_subcommands();
    throw WrongCall(absl::StrFormat("%s; see `frieze %s--help`", error.what(),
                                    verbs.empty() ? "" : verbs[0]->get_name() + " "));
  }
  if (app.get_subcommands().empty()) throw WrongCall("a verb is needed\n\n" + app.help());
  return options;
}

}  // namespace frieze::cli
