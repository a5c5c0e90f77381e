// The ONNX ops that Frieze knows. Each family gives its table from a file in ops/.

#ifndef FRIEZE_LOADERS_ONNX_ENTRIES_H_
#define FRIEZE_LOADERS_ONNX_ENTRIES_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "loaders/onnx/node_reader.h"

namespace frieze::onnx {

using Loader = std::function<absl::Status(NodeReader&)>;

struct Entry {
  std::string_view op_type;
  Loader load;
  std::string_view domain = {};  // Empty for the standard one.
};

inline constexpr std::string_view kMicrosoft = "com.microsoft";

using Entries = std::vector<Entry>;

Entries AttentionEntries();
Entries BlockQuantizeEntries();
Entries ConstantEntries();
Entries ContribAttentionEntries();
Entries ContribEntries();
Entries ControlEntries();
Entries ConvEntries();
Entries ElementwiseEntries();
Entries GatherEntries();
Entries GenerateEntries();
Entries JoinEntries();
Entries MatMulEntries();
Entries MlEntries();
Entries MlModelEntries();
Entries NormalizeEntries();
Entries OptionalEntries();
Entries PackEntries();
Entries PadEntries();
Entries PoolEntries();
Entries PreprocessEntries();
Entries QLinearEntries();
Entries QuantizeEntries();
Entries RecurrentEntries();
Entries ReduceEntries();
Entries ReshapeEntries();
Entries ResizeEntries();
Entries SequenceEntries();
Entries SignalEntries();
Entries SliceEntries();
Entries StringEntries();
Entries TrainingEntries();
Entries VisionEntries();

// An op type as listings spell it: "Relu", or "com.microsoft.Gelu".
std::string QualifiedName(std::string_view domain, std::string_view op_type);

// Null if Frieze lacks the op.
const Loader* FindLoader(std::string_view domain, std::string_view op_type);

// Sorted.
std::vector<std::string> SupportedOps();

}  // namespace frieze::onnx

#endif  // FRIEZE_LOADERS_ONNX_ENTRIES_H_
