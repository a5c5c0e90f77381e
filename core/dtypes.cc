#include "core/dtypes.h"

#include <array>

namespace frieze {
namespace {

struct Row {
  std::string_view name;
  int bits;
};

// In the order of DType.
constexpr auto kRows = std::to_array<Row>({
    {"bool", 8},           {"int8", 8},
    {"int16", 16},         {"int32", 32},
    {"int64", 64},         {"uint8", 8},
    {"uint16", 16},        {"uint32", 32},
    {"uint64", 64},        {"float16", 16},
    {"bfloat16", 16},      {"float32", 32},
    {"float64", 64},       {"complex64", 64},
    {"complex128", 128},   {"string", 8 * sizeof(std::string)},
    {"float8_e4m3fn", 8},  {"float8_e4m3fnuz", 8},
    {"float8_e5m2", 8},    {"float8_e5m2fnuz", 8},
    {"float8_e8m0fnu", 8}, {"float6_e2m3fn", 8},
    {"float6_e3m2fn", 8},  {"float4_e2m1fn", 8},
    {"int4", 8},           {"uint4", 8},
    {"int2", 8},           {"uint2", 8},
});

}  // namespace

std::string_view Name(DType dtype) { return kRows[static_cast<int>(dtype)].name; }

int BitWidth(DType dtype) { return kRows[static_cast<int>(dtype)].bits; }

std::optional<DType> DTypeNamed(std::string_view name) {
  for (size_t i = 0; i < kRows.size(); ++i) {
    if (kRows[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

absl::Status UnsupportedDType(DType dtype) { return NotSupported("does not support ", dtype); }

}  // namespace frieze
