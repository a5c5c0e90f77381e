#include "cli/feeds.h"

#include <algorithm>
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

// What --input gives for `input`.
Tensor ReadInput(const ValueInfo& input, const std::string& text, const Options& options) {
  if (text.starts_with('@')) {
    return Tensor::Copy<std::string>(
        {BlamingTheCall([&] { return tooling::ReadFile(text.substr(1)); })}, {});
  }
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

void AddRandomFeeds(const Model& model, size_t memory_limit, std::vector<NamedValue>& feeds) {
  std::vector<ValueInfo> open = model.inputs();
  std::erase_if(open, [&](const ValueInfo& input) {
    return Find(feeds, input.name) || input.kind != ValueKind::kTensor ||
           input.dtype == DType::kString;
  });
  if (open.empty()) return;
  const std::map<std::string, Shape> shapes = tooling::PickShapes(model, feeds);
  std::mt19937 bits;
  for (const ValueInfo& input : open) {
    const tooling::MemoryScope scope(memory_limit);
    feeds.push_back({input.name, RandomTensor(input, shapes.at(input.name), bits)});
  }
}

}  // namespace

const ValueInfo* Inputs::NamedBy(const char* flag, const std::string& name) const {
  if (!name.empty()) return Find(inputs_, tooling::CanonicalName(model_, name));
  if (inputs_.size() == 1) return inputs_.data();
  std::vector<std::string> names;
  for (const ValueInfo& input : inputs_) names.push_back(Quote(input.name));
  throw WrongCall(absl::StrFormat("%s needs NAME=, since the model has %s%s%s", flag,
                                  Count(names.size(), "input"), names.empty() ? "" : ": ",
                                  absl::StrJoin(names, ", ")));
}

std::vector<NamedValue> ReadArchives(const Options& options) {
  std::vector<NamedValue> archived;
  for (const std::string& path : options.input_archives) {
    const tooling::MemoryScope scope(options.memory_limit);
    for (NamedValue& feed : BlamingTheCall([&] { return tooling::ReadNpz(path); })) {
      archived.push_back(std::move(feed));
    }
  }
  return archived;
}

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
  if (options.random) AddRandomFeeds(model, options.memory_limit, feeds);
  return feeds;
}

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

}  // namespace frieze::cli
