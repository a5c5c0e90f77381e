#ifndef FRIEZE_REPORT_H_
#define FRIEZE_REPORT_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frieze/dtype.h"
#include "frieze/value.h"

namespace frieze {

// One size of a tensor: a number, a Python expression over the input sizes, or neither if nothing
// is known. A shape can be written {1, 3, "H", "W"}, with -1 for a size left open.
struct Size {
  // NOLINTBEGIN(google-explicit-constructor)
  Size() = default;
  Size(std::integral auto number) {
    if (std::cmp_greater_equal(number, 0)) value = static_cast<int64_t>(number);
  }
  Size(const char* symbol) : expression(symbol) {}
  Size(std::string symbol) : expression(std::move(symbol)) {}
  // NOLINTEND(google-explicit-constructor)

  bool operator==(const Size&) const = default;

  std::optional<int64_t> value = {};
  std::string expression = {};
};

// What is known of an input, an output or an inner tensor.
struct ValueInfo {
  std::string name = {};
  ValueKind kind = ValueKind::kTensor;
  std::optional<DType> dtype = {};
  std::optional<std::vector<Size>> shape = {};  // Empty if the rank is unknown.
};

// As "float32[N, 3, H // 2, ?]".
FRIEZE_API std::string TypeText(const ValueInfo& info);

// A Python condition on the input sizes, and the nodes behind it.
struct Constraint {
  std::string condition = {};
  std::vector<std::string> nodes = {};
};

// The values that an input's elements may have, because they index a table. ONNX also takes a
// negative index, counted from the end, which `min` leaves out.
struct ValueConstraint {
  std::string input = {};
  int64_t min = 0;
  int64_t max = 0;
  std::vector<std::string> nodes = {};
};

// A size that only a run can find, such as a count of detections.
struct DataDependentSize {
  std::string symbol = {};
  std::string node = {};
  Size at_most = {};
};

struct Diagnostic {
  enum class Severity { kError, kWarning };

  Severity severity = Severity::kError;
  // "conflict" or "unsupported"; or "declared-shape", "forced-size", "shared-name" or
  // "zero-gradient".
  std::string code = {};
  std::string node = {};
  std::string message = {};
  std::vector<std::string> notes = {};  // Those that give advice start with "help: ".
};

// What Model::Check finds, without running anything.
struct Report {
  bool ok = true;        // No conflict was found.
  bool complete = true;  // Inputs that meet the contract pass every check on sizes.
  std::vector<ValueInfo> inputs = {};
  std::vector<ValueInfo> outputs = {};
  std::vector<ValueInfo> tensors = {};  // Every tensor that the file names and the outputs need.
  // What the model requires of its input sizes.
  std::vector<Constraint> contract = {};
  std::vector<ValueConstraint> value_contract = {};
  // What the shapes here take for granted. Inputs that break these still run.
  std::vector<Constraint> assumptions = {};
  std::vector<DataDependentSize> data_dependent = {};
  std::vector<std::string> unchecked = {};  // The nodes that leave a check on sizes to run time.
  std::vector<Diagnostic> diagnostics = {};
};

}  // namespace frieze

#endif  // FRIEZE_REPORT_H_
