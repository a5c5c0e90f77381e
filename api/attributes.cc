#include "api/custom_op.h"

namespace frieze {
namespace {

using Kind = AttributeKind;

const CustomAttribute& Find(const Attributes::State& state, std::string_view name) {
  const auto found = state.by_name.find(name);
  if (found == state.by_name.end()) OrThrow(InvalidModel("there is no attribute ", Quoted{name}));
  return found->second;
}

[[noreturn]] void IsNot(std::string_view name, std::string_view what) {
  throw Error(ErrorCode::kInvalidModel, Cat("attribute ", Quoted{name}, " is not ", what));
}

const Attribute& One(const Attributes::State& state, std::string_view name, Kind kind,
                     std::string_view what) {
  const Attribute& found = Find(state, name).plain;
  if (found.is_list || (found.kind == Kind::kBool ? Kind::kInt : found.kind) != kind) {
    IsNot(name, what);
  }
  return found;
}

const Attribute& List(const Attributes::State& state, std::string_view name, Kind kind,
                      std::string_view what) {
  const Attribute& found = Find(state, name).plain;
  if (!found.is_list || (found.kind != kind && found.kind != Kind::kEmpty)) IsNot(name, what);
  return found;
}

}  // namespace

bool Attributes::Has(std::string_view name) const { return state_->by_name.contains(name); }

int64_t Attributes::Int(std::string_view name, std::optional<int64_t> fallback) const {
  return fallback && !Has(name) ? *fallback : One(*state_, name, Kind::kInt, "an int").ints[0];
}

float Attributes::Float(std::string_view name, std::optional<float> fallback) const {
  return fallback && !Has(name) ? *fallback : One(*state_, name, Kind::kFloat, "a float").floats[0];
}

std::string Attributes::String(std::string_view name,
                               std::optional<std::string_view> fallback) const {
  if (fallback && !Has(name)) return std::string(*fallback);
  return One(*state_, name, Kind::kString, "a string").strings[0];
}

DType Attributes::Type(std::string_view name, std::optional<DType> fallback) const {
  if (fallback && !Has(name)) return *fallback;
  const std::optional<DType>& dtype = Find(*state_, name).dtype;
  if (!dtype) IsNot(name, "a dtype that Frieze has");
  return *dtype;
}

std::span<const int64_t> Attributes::Ints(std::string_view name) const {
  return List(*state_, name, Kind::kInt, "a list of ints").ints;
}

std::span<const float> Attributes::Floats(std::string_view name) const {
  return List(*state_, name, Kind::kFloat, "a list of floats").floats;
}

std::span<const std::string> Attributes::Strings(std::string_view name) const {
  return List(*state_, name, Kind::kString, "a list of strings").strings;
}

const Tensor& Attributes::TensorOf(std::string_view name) const {
  const std::optional<Tensor>& tensor = Find(*state_, name).tensor;
  if (!tensor) IsNot(name, "a tensor");
  return *tensor;
}

}  // namespace frieze
