#ifndef FRIEZE_API_MODEL_STATE_H_
#define FRIEZE_API_MODEL_STATE_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/graph.h"
#include "frieze/model.h"
#include "loaders/model_file.h"

namespace frieze {

// A file, the part of it that is wanted, and what the user has said of the inputs.
class Model::State {
 public:
  struct Recipe {
    std::shared_ptr<const ModelFile> file;
    Cut cut = {};
    std::map<std::string, Declared> input_types = {};  // In place of the file's.
    std::map<std::string, Shape> output_shapes = {};   // With -1 for a size left open.
    std::map<std::string, Weight> defaults = {};       // For the inputs that were weights.
    std::map<std::string, Weight> frozen = {};         // In place of inputs.
    std::vector<Diagnostic> warnings = {};             // From the making of `file`.
  };

  explicit State(Recipe recipe) : recipe_(std::move(recipe)) {}

  const Recipe& recipe() const { return recipe_; }
  // Imported at first use, so that a fault outside the part that is then selected does no harm.
  const Graph& graph() const;
  const Report& report() const;

 private:
  Recipe recipe_;
  mutable std::once_flag imported_;
  mutable absl::StatusOr<Graph> graph_;
  mutable std::once_flag checked_;
  mutable Report report_;
};

struct ModelAccess {
  static const Model::State& state(const Model& model) { return *model.state_; }
  static Model Of(std::shared_ptr<const ModelFile> file);
  static Model Make(Model::State::Recipe recipe) {
    return Model(std::make_shared<Model::State>(std::move(recipe)));
  }
};

// The graph of a recipe. `prepare` sees it before any constant is folded.
absl::StatusOr<Graph> Import(const Model::State::Recipe& recipe,
                             absl::FunctionRef<void(Graph&)> prepare);

// Whether a value has the type that an input declares.
absl::Status CheckInput(const Port& port, const Value& value);

// Throws if there is none.
const Port& FindInput(const Model::State& state, const std::string& name);

std::vector<std::string> Names(const std::vector<Port>& ports);

// As "[N, 3, ?]".
std::string ShapeText(const std::vector<DeclaredSize>& shape);

}  // namespace frieze

#endif  // FRIEZE_API_MODEL_STATE_H_
