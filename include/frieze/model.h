#ifndef FRIEZE_MODEL_H_
#define FRIEZE_MODEL_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "frieze/custom_op.h"
#include "frieze/report.h"
#include "frieze/tensor.h"

namespace frieze {

// A part of a model. What is left empty stays as it was.
struct Selection {
  std::string signature = {};  // Of a SavedModel.
  // Tensors that will be fed. One that is not an input of the file cuts the graph there.
  std::vector<std::string> inputs = {};
  // Any tensors. Only what they need is loaded, checked and run.
  std::vector<std::string> outputs = {};
};

struct GradientOptions {
  // 2 adds the outputs "grad2/NAME": the gradient of the sum of "grad/NAME", with respect to NAME.
  int order = 1;
  // If not empty, names a new input, in the shape of `of`, that weighs each element of its sum.
  std::string seed = {};
};

// An immutable value, cheap to copy and safe on any thread. Its large weights stay in the file
// until a Session needs them.
class Model {
 public:
  // Reads an ONNX file, a binary or text GraphDef or a SavedModel, telling which by the content. An
  // op that Frieze lacks is no error until a Session needs it.
  FRIEZE_API static Model Load(const std::filesystem::path& path);
  // The same, from what such a file holds. The model keeps the bytes, and a Session does not.
  // External data is looked for in `base_folder`; without one, no file is read.
  FRIEZE_API static Model FromBytes(std::string bytes,
                                    const std::filesystem::path& base_folder = {});

  FRIEZE_API Model Select(const Selection& selection) const;
  // Fixes or names the sizes that the file leaves open: {{"image", {1, 3, "H", "W"}}}. Other inputs
  // that share a size's name in the file follow it. Numbers given for an output constrain the
  // inputs.
  FRIEZE_API Model WithShapes(const std::map<std::string, std::vector<Size>>& shapes) const;
  // Fixes sizes by name: {{"H", 224}}.
  FRIEZE_API Model WithSizes(const std::map<std::string, int64_t>& sizes) const;
  // Adds ops of your own. One takes the place of any other of its name, even if that is Frieze's.
  FRIEZE_API Model WithOps(std::vector<CustomOp> ops) const;

  // A model whose outputs, "grad/NAME", are the gradients of the sum of the tensor `of`. Each of
  // `wrt` is a float tensor: an input, a weight, or one in between. Select can ask for `of` too.
  FRIEZE_API Model Gradient(const std::string& of, const std::vector<std::string>& wrt,
                            const GradientOptions& options = {}) const;
  // Turns weights into inputs. A run that does not feed one gets its stored value.
  FRIEZE_API Model Unfreeze(const std::vector<std::string>& names) const;
  // Turns inputs into weights with these values, which are copied.
  FRIEZE_API Model Freeze(const std::map<std::string, Tensor>& values) const;

  // Writes an ONNX file: of a graph that was built in code, or of an ONNX model with the weights
  // that it now has. An op that cannot be written is refused by name, and no file is left.
  FRIEZE_API void Save(const std::filesystem::path& path) const;

  // A conflict in the graph is reported, and not thrown.
  FRIEZE_API Report Check() const;
  FRIEZE_API std::vector<ValueInfo> inputs() const;
  FRIEZE_API std::vector<ValueInfo> outputs() const;
  // What the file says of itself, such as its producer.
  FRIEZE_API std::map<std::string, std::string> metadata() const;

  class State;

 private:
  friend struct ModelAccess;

  explicit Model(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace frieze

#endif  // FRIEZE_MODEL_H_
