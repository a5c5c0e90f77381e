#include "python/native/graph.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <map>

#include "core/dtypes.h"
#include "frieze/error.h"
#include "frieze/graph.h"
#include "python/native/values.h"

namespace frieze::python {
namespace {

using graph::Axes;
using graph::Builder;
using graph::Expr;
using graph::Operand;

// Each function takes the name of an op in one of these.
// clang-format off
const auto& Unaries() {
  static const std::map<std::string, Expr (*)(const Expr&)> kOps = {
      {"neg", graph::operator-}, {"sin", graph::Sin}, {"cos", graph::Cos}, {"tanh", graph::Tanh},
      {"exp", graph::Exp}, {"log", graph::Log}, {"sqrt", graph::Sqrt}};
  return kOps;
}

const auto& Binaries() {
  static const std::map<std::string, Expr (*)(const Operand&, const Operand&)> kOps = {
      {"+", graph::operator+}, {"-", graph::operator-}, {"*", graph::operator*},
      {"/", graph::operator/}, {"**", graph::Pow},
      {"==", graph::operator==}, {"!=", graph::operator!=}, {"<", graph::operator<},
      {"<=", graph::operator<=}, {">", graph::operator>}, {">=", graph::operator>=},
      {"maximum", graph::Maximum}, {"minimum", graph::Minimum}};
  return kOps;
}
// clang-format on

const auto& Reductions() {
  static const std::map<std::string, Expr (*)(const Expr&, const Axes&, bool)> kOps = {
      {"max", graph::Max},
      {"min", graph::Min},
      {"sum", graph::Sum},
      {"prod", graph::Prod},
      {"mean", graph::Mean}};
  return kOps;
}

DType KnownDType(const std::string& name) {
  if (const std::optional<DType> dtype = DTypeNamed(name)) return *dtype;
  throw Error(ErrorCode::kInvalidInput, "there is no dtype " + name);
}

Tensor TensorOf(const std::string& name, nb::handle array) {
  const Value value = ValueOf(name, array);
  return value.tensor();
}

void DefineBuilder(nb::module_& module) {
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<>())
      .def("input",
           [](Builder& g, const std::string& name, const std::string& dtype,
              const GivenShape& shape) { return g.Input(name, KnownDType(dtype), SizesOf(shape)); })
      .def("constant",
           [](Builder& g, nb::handle array) { return g.Constant(TensorOf("constant", array)); })
      .def("variable", [](Builder& g, const std::string& name,
                          nb::handle array) { return g.Variable(name, TensorOf(name, array)); })
      .def("build", &Builder::Build);
}

}  // namespace

void DefineGraph(nb::module_& module) {
  DefineBuilder(module);
  nb::class_<Expr>(module, "Expr")
      .def("dtype", [](const Expr& x) { return std::string(Name(x.dtype())); })
      .def("shape",
           [](const Expr& x) {
             nb::list sizes;
             for (const Size& size : x.shape()) sizes.append(ObjectOf(size));
             return sizes;
           })
      .def("unary", [](const Expr& x, const std::string& op) { return Unaries().at(op)(x); })
      .def("binary", [](const Expr& a, const std::string& op,
                        const Expr& b) { return Binaries().at(op)(a, b); })
      .def("reduce", [](const Expr& x, const std::string& op, const std::vector<int64_t>& axes,
                        bool keep_dims) { return Reductions().at(op)(x, axes, keep_dims); })
      .def("where", [](const Expr& condition, const Expr& a,
                       const Expr& b) { return Where(condition, a, b); })
      .def("cast",
           [](const Expr& x, const std::string& dtype) { return Cast(x, KnownDType(dtype)); })
      .def("all_equal", graph::AllEqual)
      .def("matmul", graph::MatMul)
      .def("reshape", graph::Reshape)
      .def("transpose", graph::Transpose)
      .def("argmax", graph::ArgMax)
      .def("argmin", graph::ArgMin)
      .def("argsort",
           [](const Expr& x, int axis, bool descending) {
             return ArgSort(x, axis,
                            descending ? graph::Order::kDescending : graph::Order::kAscending);
           })
      .def("gradient", graph::Gradient);
}

}  // namespace frieze::python
