// Ops of your own, for nodes that Frieze lacks. See docs/custom-ops.md.
//
//   const frieze::CustomOp scale = {
//       .name = "Scale",
//       .domain = "com.example",
//       .shapes = [](const frieze::ShapeCall& call) { return frieze::TensorTypes{call.input(0)}; },
//       .kernel = [](const frieze::KernelCall& call) {
//         const float factor = call.attributes().Float("factor");
//         std::ranges::transform(call.input(0).values<float>(), call.output<float>(0).begin(),
//                                [&](float x) { return x * factor; });
//       }};
//   frieze::Session session(frieze::Model::Load("model.onnx").WithOps({scale}));
//
// Whatever is asked amiss here, such as an axis that a tensor lacks, throws frieze::Error.

#ifndef FRIEZE_CUSTOM_OP_H_
#define FRIEZE_CUSTOM_OP_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frieze/tensor.h"

namespace frieze {

// The attributes of a node. One that is asked for without a fallback must be there.
class Attributes {
 public:
  FRIEZE_API bool Has(std::string_view name) const;
  // A bool is 0 or 1.
  FRIEZE_API int64_t Int(std::string_view name, std::optional<int64_t> fallback = {}) const;
  FRIEZE_API float Float(std::string_view name, std::optional<float> fallback = {}) const;
  FRIEZE_API std::string String(std::string_view name,
                                std::optional<std::string_view> fallback = {}) const;
  // In ONNX, an int that holds a TensorProto.DataType.
  FRIEZE_API DType Type(std::string_view name, std::optional<DType> fallback = {}) const;
  // A TensorFlow shape is a list too, with -1 for a size that it leaves open.
  FRIEZE_API std::span<const int64_t> Ints(std::string_view name) const;
  FRIEZE_API std::span<const float> Floats(std::string_view name) const;
  FRIEZE_API std::span<const std::string> Strings(std::string_view name) const;
  FRIEZE_API const Tensor& TensorOf(std::string_view name) const;

  struct State;
  explicit Attributes(std::shared_ptr<const State> state) : state_(std::move(state)) {}

 private:
  std::shared_ptr<const State> state_;
};

// One size. On a run it is a number; before that it may be an expression over the sizes of the
// model's inputs. An expression means nothing outside the call that it came from.
class Dimension {
 public:
  Dimension(int64_t number) : number_(number) {}  // NOLINT(google-explicit-constructor)

  // The number, if it is one yet.
  std::optional<int64_t> known() const { return state_ ? std::nullopt : std::optional(number_); }

  friend Dimension operator+(const Dimension& a, const Dimension& b) { return Apply('+', a, b); }
  friend Dimension operator-(const Dimension& a, const Dimension& b) { return Apply('-', a, b); }
  friend Dimension operator*(const Dimension& a, const Dimension& b) { return Apply('*', a, b); }
  // These two round down, as in Python.
  friend Dimension operator/(const Dimension& a, const Dimension& b) { return Apply('/', a, b); }
  friend Dimension operator%(const Dimension& a, const Dimension& b) { return Apply('%', a, b); }
  friend Dimension Min(const Dimension& a, const Dimension& b) { return Apply('<', a, b); }
  friend Dimension Max(const Dimension& a, const Dimension& b) { return Apply('>', a, b); }

  struct State;

 private:
  FRIEZE_API static Dimension Apply(char operation, const Dimension& a, const Dimension& b);

  int64_t number_;
  std::shared_ptr<const State> state_;  // Null for a number.
};

// A tensor without its elements. On a run its rank is known; before that it may not be.
class TensorType {
 public:
  explicit TensorType(DType dtype) : dtype_(dtype) {}
  TensorType(DType dtype, std::vector<Dimension> shape) : dtype_(dtype), shape_(std::move(shape)) {}

  DType dtype() const { return dtype_; }
  const std::optional<std::vector<Dimension>>& shape() const { return shape_; }

  // These work whether or not the rank is known. A negative axis counts from the end.
  FRIEZE_API Dimension dim(int64_t axis) const;
  FRIEZE_API TensorType WithDim(int64_t axis, const Dimension& size) const;
  FRIEZE_API TensorType WithDType(DType dtype) const;

 private:
  DType dtype_;
  std::optional<std::vector<Dimension>> shape_;
};

using TensorTypes = std::vector<TensorType>;

// What a shape function sees of a node. It lasts for the one call.
class ShapeCall {
 public:
  FRIEZE_API const Attributes& attributes() const;

  // An optional input may be left out, even before others that are not.
  FRIEZE_API int input_count() const;
  FRIEZE_API bool has_input(int i) const;
  FRIEZE_API TensorType input(int i) const;
  // The same, for an input that must have this rank.
  FRIEZE_API TensorType input(int i, int rank) const;
  // An element of a small input of integers, in row-major order, for a size that depends on it.
  FRIEZE_API Dimension element(int i, int64_t index = 0) const;

  // `what` completes "the node needs ...". What depends on the sizes of the model's inputs becomes
  // part of the contract that Model::Check reports.
  FRIEZE_API void RequireEqual(const Dimension& a, const Dimension& b, std::string_view what) const;
  FRIEZE_API void RequireAtLeast(const Dimension& size, const Dimension& least,
                                 std::string_view what) const;

  struct State;
  explicit ShapeCall(const State& state) : state_(&state) {}

 private:
  const State* state_;
};

// What a kernel sees of a node. It lasts for the one call, as do the elements that it gives.
class KernelCall {
 public:
  FRIEZE_API const Attributes& attributes() const;

  FRIEZE_API int input_count() const;
  FRIEZE_API bool has_input(int i) const;
  FRIEZE_API const Tensor& input(int i) const;

  FRIEZE_API const Shape& output_shape(int i) const;
  // The elements, of which the kernel must write every one. T is the output's element type.
  template <class T>
  std::span<T> output(int i) const {
    const auto [data, size] = Elements(i, DTypeOf<T>());
    return {static_cast<T*>(data), size};
  }

  struct State;
  explicit KernelCall(const State& state) : state_(&state) {}

 private:
  FRIEZE_API std::pair<void*, size_t> Elements(int i, DType dtype) const;

  const State* state_;
};

// Both functions may be called from many threads at once. Either may refuse by throwing anything,
// which reaches the caller as a frieze::Error that names the node.
struct CustomOp {
  std::string name = {};    // The op type, as the file spells it.
  std::string domain = {};  // In ONNX; empty for the standard one. TensorFlow has none.
  // The names that TensorFlow's REGISTER_OP gave the outputs, if there are several. An ONNX node
  // lists its outputs, so there they are needed only if some nodes leave the last ones out.
  std::vector<std::string> outputs = {};

  // Gives the type of each output, from nothing but the call. It is called with expressions to
  // check the model, and with numbers to size a run.
  std::function<TensorTypes(const ShapeCall&)> shapes = {};
  // Called on each run that needs it, with inputs that `shapes` has accepted, and at no other time.
  std::function<void(const KernelCall&)> kernel = {};
};

}  // namespace frieze

#endif  // FRIEZE_CUSTOM_OP_H_
