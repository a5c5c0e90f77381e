#include "cli/job.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/front_end.h"
#include "api/tooling.h"
#include "cli/elements.h"
#include "cli/failure.h"
#include "cli/pictures.h"
#include "cli/spelling.h"
#include "cli/text.h"

namespace frieze::cli {
namespace {

template <class Item>
const Item* Find(const std::vector<Item>& items, const std::string& name) {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Item& item) { return item.name == name; });
  return found == items.end() ? nullptr : &*found;
}

// The model's inputs, for the flags that name them. Finding them takes a check of the whole model.
class Inputs {
 public:
  explicit Inputs(const Model& model) : model_(model), inputs_(model.inputs()) {}

  // Null if the outputs do not need it.
  const ValueInfo* NamedBy(const char* flag, const std::string& name) const {
    if (!name.empty()) return Find(inputs_, tooling::CanonicalName(model_, name));
    if (inputs_.size() == 1) return inputs_.data();
    std::vector<std::string> names;
    for (const ValueInfo& input : inputs_) names.push_back(Quote(input.name));
    throw WrongCall(absl::StrFormat("%s needs NAME=, since the model has %s%s%s", flag,
                                    Count(names.size(), "input"), names.empty() ? "" : ": ",
                                    absl::StrJoin(names, ", ")));
  }

 private:
  Model model_;
  std::vector<ValueInfo> inputs_;
};

// Some ranks follow only from sizes, and a gradient needs them all.
Model AtSizesOf(const Model& model, const std::vector<NamedValue>& feeds) {
  const std::vector<ValueInfo> inputs = model.inputs();
  std::map<std::string, std::vector<Size>> shapes;
  for (const auto& [name, value] : feeds) {
    if (value.kind() != ValueKind::kTensor || !Find(inputs, tooling::CanonicalName(model, name)))
      continue;
    shapes[name].assign(value.tensor().shape().begin(), value.tensor().shape().end());
  }
  return model.WithShapes(shapes);
}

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

Tensor ReadBytes(const std::string& path) {
  std::error_code ignored;
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path, ignored)) {
    throw WrongCall("cannot read the file " + Quote(path));
  }
  Tensor bytes(DType::kString, {});
  bytes.mutable_values<std::string>()[0].assign(std::istreambuf_iterator<char>(file), {});
  return bytes;
}

// What --input gives for `input`.
Tensor ReadInput(const ValueInfo& input, const std::string& text, const Options& options) {
  if (text.starts_with('@')) return ReadBytes(text.substr(1));
  if (NamesPicture(text)) {
    return BlamingTheCall([&] { return tooling::ReadPicture(text, input, options.picture); });
  }
  const bool named_as_file =
      text.ends_with(".npy") || text.ends_with(".npz") || text.ends_with(".pb");
  if (named_as_file || (input.dtype != DType::kString && !LooksLikeLiteral(text))) {
    return BlamingTheCall([&] { return tooling::ReadTensor(text); });
  }
  try {
    return ParseLiteral(text, input.dtype);
  } catch (const Error& error) {
    throw Error(error.code(), absl::StrFormat("input %s: %s", Quote(input.name), error.what()));
  }
}

// Floats are uniform in [0, 1). Integers are 0 or 1, which suits a mask and most indices.
Tensor RandomTensor(const ValueInfo& input, const Shape& shape, std::mt19937& bits) {
  const DType dtype = input.dtype.value_or(DType::kFloat32);
  Tensor tensor(NativeDType(dtype), shape);
  VisitElements(tensor, [&]<class T>(std::span<const T>) {
    for (T& element : tensor.mutable_values<T>()) {
      if constexpr (std::integral<T>) {
        element = static_cast<T>(bits() & 1);
      } else if constexpr (!std::is_same_v<T, std::string>) {
        element = T(static_cast<float>(bits() >> 8) * 0x1p-24F);
      }
    }
  });
  return tensor.dtype() == dtype ? tensor : tooling::Converted(tensor, dtype);
}

void AddRandomFeeds(const Model& model, std::vector<NamedValue>& feeds) {
  std::vector<ValueInfo> open = model.inputs();
  std::erase_if(open, [&](const ValueInfo& input) {
    return Find(feeds, input.name) || input.kind != ValueKind::kTensor ||
           input.dtype == DType::kString;
  });
  if (open.empty()) return;
  const std::map<std::string, Shape> shapes = tooling::PickShapes(model, feeds);
  std::mt19937 bits;
  for (const ValueInfo& input : open) {
    feeds.push_back({input.name, RandomTensor(input, shapes.at(input.name), bits)});
  }
}

// Of two values for one input the later wins, and --input counts as later than --inputs.
std::vector<NamedValue> MakeFeeds(const Model& model, const Options& options,
                                  const std::vector<NamedValue>& archived) {
  CheckPictureFlags(options);
  std::map<std::string, Value> values;
  for (const auto& [name, value] : archived) values[tooling::CanonicalName(model, name)] = value;
  if (!options.inputs.empty()) {
    const Inputs inputs(model);
    for (const auto& [name, text] : options.inputs) {
      if (const ValueInfo* input = inputs.NamedBy("--input", name)) {
        const tooling::MemoryScope scope(options.memory_limit);
        values[input->name] = ReadInput(*input, text, options);
      }
    }
  }
  std::vector<NamedValue> feeds;
  for (auto& [name, value] : values) feeds.push_back({name, std::move(value)});
  if (options.random) AddRandomFeeds(model, feeds);
  return feeds;
}

// For one who gave no input at all, and may not know how.
void RequireNoInputs(const Model& model) {
  std::vector<std::string> inputs;
  for (const ValueInfo& input : model.inputs()) {
    inputs.push_back(Quote(input.name) + " " + TypeText(input));
  }
  if (inputs.empty()) return;
  throw Error(ErrorCode::kInvalidInput,
              absl::StrFormat("no input is given, but the model needs %s\nhelp: use --input "
                              "NAME=VALUE or --inputs FILE.npz, or --random for numbers",
                              absl::StrJoin(inputs, ", ")));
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

void RefuseToOverwriteModel(const Options& options, const char* flag, const std::string& target) {
  const std::filesystem::path model = options.model;
  for (const auto& own : {model, model / "saved_model.pb", model / "saved_model.pbtxt"}) {
    std::error_code ignored;
    if (!equivalent(own, target, ignored)) continue;
    throw WrongCall(absl::StrFormat("%s %s would overwrite the model itself; name another file",
                                    flag, Quote(target)));
  }
}

Job Job::Prepare(const Options& options) {
  std::vector<NamedValue> archived;
  std::vector<std::string> archived_names;
  for (const std::string& path : options.input_archives) {
    const tooling::MemoryScope scope(options.memory_limit);
    for (NamedValue& feed : BlamingTheCall([&] { return tooling::ReadNpz(path); })) {
      archived_names.push_back(feed.name);
      archived.push_back(std::move(feed));
    }
  }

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
