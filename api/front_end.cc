#include "api/front_end.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "api/model_state.h"
#include "core/budget.h"
#include "loaders/annotate.h"
#include "loaders/directory.h"
#include "loaders/file.h"

namespace frieze::tooling {

bool IsOutput(const Model& model, std::string_view tensor_name) {
  const Model::State& state = ModelAccess::state(model);
  const ModelFile& file = *state.recipe().file;
  const std::vector<Port>& outputs = state.graph().outputs();
  return std::any_of(outputs.begin(), outputs.end(), [&](const Port& output) {
    return file.Canonical(output.name) == file.Canonical(tensor_name);
  });
}

void WriteAnnotated(const Model& model, const std::filesystem::path& source,
                    const std::filesystem::path& target) {
  const Model::State& state = ModelAccess::state(model);
  Annotations annotations = {.with_inputs = !state.recipe().input_types.empty()};
  std::vector<ValueInfo> infos = state.report().tensors;
  // An output may be a second name for a tensor.
  infos.insert(infos.begin(), state.report().outputs.begin(), state.report().outputs.end());
  for (const ValueInfo& info : infos) {
    if (info.kind != ValueKind::kTensor) continue;
    Declared& type = annotations.types[state.recipe().file->Canonical(info.name)];
    type = {info.kind, info.dtype};
    if (!info.shape) continue;
    type.shape.emplace();
    for (const Size& size : *info.shape) type.shape->push_back({size.value, size.expression});
  }
  OrThrow(Annotate(source, annotations, target));
}

bool IsSourceFile(const Model& model, const std::filesystem::path& path) {
  const ModelFile& source = *ModelAccess::state(model).recipe().file;
  source.OpenCompanions();
  const Directory& directory = source.file()->directory();
  std::error_code ignored;
  for (const auto& [relative, file] : directory.files()) {
    if (equivalent(directory.path() / relative, path, ignored)) return true;
  }
  return equivalent(source.file()->name(), path, ignored);
}

std::string ReadFile(const std::filesystem::path& path) {
  const std::shared_ptr<const File> file = OrThrow(File::Open(path));
  OrThrow(Prefixed(Charge().Add(file->size()), file->name(), " "));
  return OrThrow(file->Read(0, file->size()));
}

void WriteFile(const std::filesystem::path& path, std::string_view bytes) {
  OrThrow(ReplaceFile(path, {bytes}));
}

std::optional<size_t> ParseBytes(std::string_view text) {
  constexpr std::string_view kUnits = "kmgt";
  const std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(std::string(text)));
  absl::string_view number = lower;
  const bool is_binary = absl::ConsumeSuffix(&number, "ib");
  if (!is_binary) absl::ConsumeSuffix(&number, "b");
  const size_t unit = number.empty() ? kUnits.npos : kUnits.find(number.back());
  if (unit != kUnits.npos) number.remove_suffix(1);
  double bytes = 0;
  if (!absl::SimpleAtod(number, &bytes) || (is_binary && unit == kUnits.npos)) return std::nullopt;
  if (unit != kUnits.npos) bytes = std::ldexp(bytes, 10 * static_cast<int>(unit + 1));
  if (!(bytes >= 0 && bytes < 0x1p63)) return std::nullopt;
  return static_cast<size_t>(std::ceil(bytes));
}

std::string Suggestion(std::string_view wrong, const std::vector<std::string>& names) {
  return frieze::Suggestion(wrong, names);
}

}  // namespace frieze::tooling
