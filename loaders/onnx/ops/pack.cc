#include "core/dtypes.h"
#include "loaders/onnx/entries.h"
#include "ops/cast.h"
#include "ops/packing.h"

namespace frieze::onnx {
namespace {

absl::StatusOr<CodeLayout> ReadCodeLayout(NodeReader& node) {
  const int64_t axis = node.Int("axis", -1);
  if (node.Has("bits") == (node.Has("radix") || node.Has("group_size"))) {
    return node.Invalid("needs either bits, or radix and group_size");
  }
  if (!node.Has("bits")) return CodeLayout{node.Int("radix"), node.Int("group_size"), axis};
  const int64_t bits = node.Int("bits");
  if (bits < 1 || bits > 8) return node.Invalid("needs from 1 to 8 bits, but has ", bits);
  return CodeLayout{int64_t{1} << bits, 1, axis};
}

absl::Status LoadPack(NodeReader& node) {
  FRIEZE_ASSIGN(const CodeLayout layout, ReadCodeLayout(node));
  return node.Emit(PackCodes{layout, node.Type("output_type", DType::kUInt8)}, {node.input(0)});
}

absl::Status LoadUnpack(NodeReader& node) {
  FRIEZE_ASSIGN(const CodeLayout layout, ReadCodeLayout(node));
  return node.Emit(UnpackCodes{layout}, {node.input(0), node.input(1)});
}

absl::Status LoadDequantizePacked(NodeReader& node) {
  constexpr std::string_view kGguf = "gguf:";
  const std::string format = node.String("format");
  if (!format.starts_with(kGguf) || !DecodeGguf::Knows(format.substr(kGguf.size()))) {
    return node.Lacks("format ", Quoted{format});
  }
  const DType dtype = node.Type("output_dtype", DType::kFloat32);
  if (!IsFloat(dtype)) return node.Invalid("needs a float output, but has ", dtype);
  const DecodeGguf decode = {format.substr(kGguf.size()), node.Ints("shape")};
  return node.Emit(Cast{dtype}, {node.Add(decode, {node.input(0)})});
}

}  // namespace

Entries PackEntries() {
  return {{"DequantizePacked", LoadDequantizePacked}, {"Pack", LoadPack}, {"Unpack", LoadUnpack}};
}

}  // namespace frieze::onnx
