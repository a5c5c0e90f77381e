#include "loaders/content.h"

#include <algorithm>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "loaders/file.h"

namespace frieze {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUnpack = "Unpack it first.";
constexpr std::string_view kFromPyTorch = "Export the model with torch.onnx.export.";
constexpr std::string_view kFromKeras =
    R"(Load it in Keras, and call model.export("folder") to make a SavedModel.)";
constexpr std::string_view kFreeze =
    "Restore it in TensorFlow, and export the model with tf.saved_model.save, or freeze its graph "
    "with convert_variables_to_constants.";

constexpr Content kCheckpoint = {Format::kOther, "part of a TensorFlow checkpoint", kFreeze};
constexpr Content kMetaGraph = {Format::kOther, "a TensorFlow checkpoint's MetaGraph", kFreeze};
constexpr Content kSavedModel = {Format::kSavedModel, "a TensorFlow SavedModel"};
constexpr Content kGraphDef = {Format::kGraphDef, "a TensorFlow graph"};
constexpr Content kOnnx = {Format::kOnnx, "an ONNX model"};
constexpr Content kUnknown = {Format::kOther, "of no format that Frieze knows"};

struct Magic {
  int offset;  // From the end, if negative.
  std::string_view bytes;
  Content content;
  std::string_view mention = {};  // Must come somewhere near the start too.
};

// The first that matches wins.
constexpr Magic kMagics[] = {
    {0, "\x93NUMPY", {Format::kNpy, "a NumPy array (.npy)"}},
    {0, "PK\3\4", {Format::kZip, "a NumPy archive (.npz)"}, ".npy"},
    {0, "PK\3\4", {Format::kOther, "a PyTorch archive", kFromPyTorch}, "data.pkl"},
    {0, "PK\3\4", {Format::kOther, "a Keras archive (.keras)", kFromKeras}, "keras_version"},
    {0, "PK\3\4", {Format::kZip, "a zip archive", kUnpack}},
    {0, "PK\5\6", {Format::kZip, "an empty zip archive"}},
    {0, "\x89HDF", {Format::kOther, "an HDF5 file, as Keras saves (.h5)", kFromKeras}},
    {0, "\x80\2\x8A\x0A", {Format::kOther, "a PyTorch pickle", kFromPyTorch}},
    {0, "\x80\4\x95", {Format::kOther, "a Python pickle", "Export the model to ONNX."}},
    {0, "\x1F\x8B", {Format::kOther, "a gzip archive", kUnpack}},
    {257, "ustar\0"sv, {Format::kOther, "a tar archive", kUnpack}},
    {257, "ustar  \0"sv, {Format::kOther, "a tar archive", kUnpack}},
    {0, "GGUF", {Format::kOther, "a GGUF file", "Export the original model to ONNX."}},
    {0, "\x89PNG", {Format::kOther, "a PNG picture"}},
    {0, "\xFF\xD8\xFF", {Format::kOther, "a JPEG picture"}},
    {2,
     "\0\0TFL3"sv,
     {Format::kOther, "a TensorFlow Lite model",
      "Convert it with `python -m tf2onnx.convert --tflite`."}},
    {2, "\0\0ORTM"sv, {Format::kOther, "an ONNX Runtime .ort file", "Use the original .onnx."}},
    {4, "\0\0\0\0{\""sv, {Format::kOther, "a safetensors file, with no graph", kFromPyTorch}},
    {-8, kIndexMagic, kCheckpoint},
};

std::optional<Content> ByMagic(std::string_view head, std::string_view tail) {
  for (const Magic& magic : kMagics) {
    const bool matches =
        magic.offset < 0
            ? tail.ends_with(magic.bytes)
            : head.substr(std::min<size_t>(magic.offset, head.size())).starts_with(magic.bytes);
    if (matches && head.find(magic.mention) != std::string_view::npos) return magic.content;
  }
  return std::nullopt;
}

// Every binary model has a control character among its first tags.
bool IsText(std::string_view head) {
  return std::none_of(head.begin(), head.end(),
                      [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); });
}

// What follows any byte-order mark, blank space and comments.
std::string_view FirstWords(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  while (!text.empty() && (absl::ascii_isspace(text[0]) || text[0] == '#')) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find('\n'), text.size()) : 1);
  }
  return text;
}

Content ByText(std::string_view head) {
  const std::string_view text = FirstWords(head);
  const auto starts = [&](auto... words) { return (text.starts_with(words) || ...); };
  // Nothing at all may be the start of a long comment.
  if (text.empty() || starts("node", "library", "versions", "version:")) return kGraphDef;
  if (starts("ir_version")) return kOnnx;
  if (starts("saved_model_schema_version", "meta_graphs")) return kSavedModel;
  if (starts("meta_info_def")) return kMetaGraph;
  if (starts("model_checkpoint_path")) return kCheckpoint;
  if (starts("<!DOCTYPE", "<!doctype", "<html", "<HTML")) {
    return {Format::kOther, "an HTML page", "Download the raw file, not the page that shows it."};
  }
  if (starts("{", "[")) return {Format::kOther, "JSON text"};
  return {Format::kOther, "plain text"};
}

// The formats give their outermost fields different numbers and wire types.
Content ByFields(const std::vector<WireField>& fields, std::string_view head) {
  const auto count = [&](int number, bool is_varint) {
    return std::count(fields.begin(), fields.end(), WireField{number, is_varint});
  };
  const auto varint = [&](int number) { return count(number, true) > 0; };
  const auto sized = [&](int number) { return count(number, false) > 0; };
  // data_type, or more dims than leave room for it among the fields.
  if (varint(2) || (count(1, true) > 1 && !sized(7))) {
    return {Format::kOnnxTensor, "an ONNX tensor"};
  }
  if (sized(1)) return sized(3) || sized(5) ? kMetaGraph : kGraphDef;
  if (sized(7)) return kOnnx;
  if (head.starts_with("\x08\x01\x12")) return kSavedModel;
  if (varint(1)) return kOnnx;
  return sized(2) || sized(4) ? kGraphDef : kUnknown;
}

}  // namespace

absl::StatusOr<Content> Identify(const File& file) {
  if (file.size() == 0) return InvalidModel(file.name(), " is empty");
  const int64_t length = std::min<int64_t>(file.size(), 4096);
  FRIEZE_ASSIGN(const std::string head, file.Read(0, length));
  FRIEZE_ASSIGN(const std::string tail, file.Read(file.size() - length, length));
  if (head.starts_with("version https://git-lfs")) {
    return InvalidModel(file.name(), " is a Git LFS pointer (", Count(file.size(), "byte"),
                        "), not the file itself. Run `git lfs pull`.");
  }
  if (const std::optional<Content> content = ByMagic(head, tail)) return *content;
  if (!IsText(head)) return ByFields(LeadingFields(file), head);
  Content content = ByText(head);
  content.encoding = Encoding::kText;
  return content;
}

std::optional<Content> IdentifyByName(const std::filesystem::path& path) {
  constexpr Content kWhole = {Format::kOther, "a TensorFlow checkpoint", kFreeze};
  if (path.extension().string().starts_with(".data-0")) return kCheckpoint;
  std::error_code error;
  if (!exists(path, error) && std::filesystem::exists(path.string() + ".index", error)) {
    return kWhole;
  }
  for (std::filesystem::directory_iterator file(path, error); file != end(file);
       file.increment(error)) {
    if (file->path().extension() == ".index") return kWhole;
  }
  return std::nullopt;
}

}  // namespace frieze
