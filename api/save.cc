#include "api/save.h"

#include "api/model_state.h"
#include "api/report.h"
#include "inference/analysis.h"
#include "loaders/graph_file.h"
#include "loaders/onnx/writer.h"
#include "passes/lower.h"

namespace frieze {
namespace {

// Other engines take a name for a size that is equal wherever it stands, and know no arithmetic. So
// a size that is no number is left open.
Declared TypeOf(const Facts& facts, Edge edge) {
  const ValueInfo info = Describe(facts, "", edge);
  Declared type = {info.kind, info.dtype};
  if (!info.shape) return type;
  type.shape.emplace();
  for (const Size& size : *info.shape) type.shape->push_back({size.value});
  return type;
}

onnx::Face FaceOf(const Graph& graph, const Facts& facts, std::map<std::string, Weight> weights) {
  onnx::Face face = {graph.inputs(), {}, std::move(weights)};
  for (const Port& output : graph.outputs()) {
    const std::vector<std::string> names = Names(face.outputs);
    if (std::count(names.begin(), names.end(), output.name) > 0) continue;
    face.outputs.push_back({output.name, output.edge, TypeOf(facts, output.edge)});
  }
  return face;
}

}  // namespace

absl::StatusOr<std::string> AsOnnx(Graph graph, const std::map<std::string, Weight>& defaults) {
  Analysis analysis(graph, Stance::kStrict);
  FRIEZE_TRY(analysis.status());
  FRIEZE_TRY(Lower(graph, analysis));
  std::vector<Declared> types;
  types.reserve(graph.edge_count());
  for (int edge = 0; edge < graph.edge_count(); ++edge) {
    types.push_back(TypeOf(analysis.facts(), static_cast<Edge>(edge)));
  }
  return onnx::Written(graph, types, FaceOf(graph, analysis.facts(), defaults));
}

void Model::Save(const std::filesystem::path& path) const {
  const State::Recipe& recipe = state_->recipe();
  const Graph& graph = state_->graph();
  if (recipe.file->format() != "onnx" || dynamic_cast<const GraphFile*>(recipe.file.get())) {
    return OrThrow(ReplaceFile(path, {OrThrow(AsOnnx(graph, recipe.defaults))}));
  }
  std::map<std::string, Weight> weights = recipe.frozen;
  weights.insert(recipe.defaults.begin(), recipe.defaults.end());
  const onnx::Face face = FaceOf(graph, Analysis(graph, Stance::kStrict).facts(), weights);
  OrThrow(ReplaceFile(path, {OrThrow(onnx::Revised(recipe.file->file(), face, path))}));
}

}  // namespace frieze
