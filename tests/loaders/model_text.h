// Models for tests, from text protos.

#ifndef FRIEZE_TESTS_LOADERS_MODEL_TEXT_H_
#define FRIEZE_TESTS_LOADERS_MODEL_TEXT_H_

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "loaders/model_file.h"

namespace frieze {

// A path in a folder of this process's own, which is removed at exit.
std::filesystem::path ScratchPath(std::string_view name);
std::filesystem::path WriteScratchFile(std::string_view name, std::string_view bytes);

// The text of a ModelProto, around the fields of its GraphProto.
std::string OnnxText(std::string_view graph, int opset = 17);

// The text of an attribute. ONNX's fields are i, f, s, ints, floats and strings.
std::string OnnxAttr(std::string_view name, std::string_view field, std::string_view values);
std::string TfAttr(std::string_view key, std::string_view value);

// `content` is all that a model's file holds, such as the text of a GraphDef or a ModelProto.
absl::StatusOr<std::shared_ptr<const ModelFile>> OpenContent(std::string_view content);
absl::StatusOr<Graph> ImportContent(std::string_view content, const Cut& cut = {});

// "invalid model: MESSAGE", "invalid input: MESSAGE", "unsupported: MESSAGE" and so on, or "ok".
std::string Outcome(const absl::Status& status);

// As "float32[2] 1 2".
std::string Spell(const Tensor& tensor);

// The outcome if it failed. Or else its inputs, nodes and outputs, as in
// `x: float32[N,3]; y = Relu(x); -> y`. A constant is spelt out, and a lacking op is `?Name`.
std::string Outline(const absl::StatusOr<Graph>& graph);

}  // namespace frieze

#endif  // FRIEZE_TESTS_LOADERS_MODEL_TEXT_H_
