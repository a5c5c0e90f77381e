#include "loaders/onnx/entries.h"

#include <map>
#include <utility>

namespace frieze::onnx {
namespace {

// clang-format off
constexpr auto kFamilies = {
    AttentionEntries,
    BlockQuantizeEntries,
    ConstantEntries,
    ContribAttentionEntries,
    ContribEntries,
    ControlEntries,
    ConvEntries,
    ElementwiseEntries,
    GatherEntries,
    GenerateEntries,
    JoinEntries,
    MatMulEntries,
    MlEntries,
    MlModelEntries,
    NormalizeEntries,
    OptionalEntries,
    PackEntries,
    PadEntries,
    PoolEntries,
    PreprocessEntries,
    QLinearEntries,
    QuantizeEntries,
    RecurrentEntries,
    ReduceEntries,
    ReshapeEntries,
    ResizeEntries,
    SequenceEntries,
    SignalEntries,
    SliceEntries,
    StringEntries,
    TrainingEntries,
    VisionEntries,
};
// clang-format on

using Loaders = std::map<std::string, Loader, std::less<>>;

const Loaders& AllLoaders() {
  static const Loaders* const kLoaders = [] {
    auto* loaders = new Loaders;
    for (const auto family : kFamilies) {
      for (Entry& entry : family())
        loaders->emplace(QualifiedName(entry.domain, entry.op_type), std::move(entry.load));
    }
    return loaders;
  }();
  return *kLoaders;
}

}  // namespace

std::string QualifiedName(std::string_view domain, std::string_view op_type) {
  return Cat(domain, domain.empty() ? "" : ".", op_type);
}

const Loader* FindLoader(std::string_view domain, std::string_view op_type) {
  const auto found = AllLoaders().find(QualifiedName(domain, op_type));
  return found == AllLoaders().end() ? nullptr : &found->second;
}

std::vector<std::string> SupportedOps() {
  std::vector<std::string> names;
  for (const auto& [name, loader] : AllLoaders()) names.push_back(name);
  return names;
}

}  // namespace frieze::onnx
