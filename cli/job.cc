#include "cli/job.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_format.h"
#include "api/front_end.h"
#include "api/tooling.h"
#include "cli/failure.h"
#include "cli/feeds.h"
#include "cli/text.h"

namespace frieze::cli {
namespace {

// The tensors that --shape names, but for the outputs of `selection`.
std::vector<std::string> CutByShapes(const Model& whole, const Selection& selection,
                                     const Options& options) {
  std::vector<std::string> names;
  for (const auto& shape : options.shapes) {
    if (!shape.name.empty()) names.push_back(shape.name);
  }
  if (names.empty()) return names;
  try {
    const Model uncut = whole.Select(selection);
    std::erase_if(names, [&](const std::string& name) { return tooling::IsOutput(uncut, name); });
  } catch (const Error&) {
    return names;  // The cut may leave the fault out. If it does not, the fault comes up again.
  }
  return names;
}

Model Shaped(Model model, const Options& options) {
  if (!options.shapes.empty()) {
    const Inputs inputs(model);
    std::map<std::string, std::vector<Size>> shapes;
    for (const auto& [name, shape] : options.shapes) {
      if (const ValueInfo* input = inputs.NamedBy("--shape", name)) {
        shapes[input->name] = shape;
      } else if (tooling::IsOutput(model, name)) {
        shapes[name] = shape;
      }
    }
    model = model.WithShapes(shapes);
  }
  return BlamingTheCall([&] { return model.WithSizes(options.sizes); });
}

void RefuseToOverwrite(const Model& model, const Options& options) {
  for (const auto& [flag, target] :
       {std::pair("--save", options.save), std::pair("--annotate", options.annotate),
        std::pair("--html", options.html), std::pair("--trace", options.trace)}) {
    if (target.empty() || !tooling::IsSourceFile(model, target)) continue;
    throw WrongCall(
        absl::StrFormat("%s %s would overwrite the model itself, or its weights; name another file",
                        flag, Quote(target)));
  }
}

}  // namespace

Model OpenModel(const Options& options, std::vector<std::string> also_fed) {
  Selection selection{options.signature, std::move(also_fed), options.outputs};
  for (const auto& input : options.inputs) selection.inputs.push_back(input.name);
  std::erase(selection.inputs, "");
  if (!options.of.empty()) {
    selection.outputs = options.wrt;
    selection.outputs.push_back(options.of);
  }
  const Model whole = BlamingTheCall([&] { return Model::Load(options.model); });
  RefuseToOverwrite(whole, options);
  for (std::string& name : CutByShapes(whole, selection, options)) {
    selection.inputs.push_back(std::move(name));
  }
  return Shaped(BlamingTheCall([&] { return whole.Select(selection); }), options);
}

SessionOptions SessionOptionsOf(const Options& options) {
  return {.threads = options.threads,
          .optimize = !options.no_optimize,
          .winograd = !options.no_winograd,
          .memory_limit = options.memory_limit};
}

Job Job::Prepare(const Options& options) {
  const std::vector<NamedValue> archived = ReadArchives(options);
  std::vector<std::string> archived_names(archived.size());
  std::transform(archived.begin(), archived.end(), archived_names.begin(),
                 [](const NamedValue& feed) { return feed.name; });

  const Stopwatch opening;
  const Model model = OpenModel(options, std::move(archived_names));
  double load_ms = opening.milliseconds();

  std::vector<NamedValue> feeds = MakeFeeds(model, options, archived);

  const Stopwatch planning;
  Model fitted = tooling::FittedTo(model, feeds);
  std::vector<Diagnostic> warnings;
  if (!options.of.empty()) {
    fitted = AtSizesOf(fitted, feeds).Gradient(options.of, options.wrt, {.order = options.order});
    fitted = BlamingTheCall([&] { return fitted.Select({.outputs = options.outputs}); });
    warnings = fitted.Check().diagnostics;
    std::erase_if(warnings, [](const Diagnostic& d) { return d.code != "zero-gradient"; });
  }
  Session session(fitted, SessionOptionsOf(options));
  load_ms += planning.milliseconds();

  if (feeds.empty()) RequireNoInputs(model);
  return {std::move(session), std::move(feeds), options.timeout, load_ms, std::move(warnings)};
}

Outputs Job::Run() const {
  RunOptions options;
  if (timeout) options.deadline = std::chrono::steady_clock::now() + *timeout;
  return session.Run(feeds, options);
}

}  // namespace frieze::cli
