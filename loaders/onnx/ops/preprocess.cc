// The ops of ai.onnx.ml that make features.

#include <cmath>

#include "core/dtypes.h"
#include "core/tensors.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/ml.h"
#include "ops/checks.h"
#include "ops/concat.h"
#include "ops/containers.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/ordering.h"
#include "ops/pad.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/table.h"

namespace frieze::onnx {
namespace {

// 0, 1, ... short of `count`.
Wire Positions(NodeReader& node, int64_t count) {
  return {&node, node.Add(Range{}, {node.AddInt(0), node.AddInt(count), node.AddInt(1)})};
}

// A vector becomes one row.
Edge AtLeastMatrix(NodeReader& node, Edge x) {
  return node.Add(Expand{.two_way = true}, {x, node.AddInts({1, 1})});
}

Edge Table(NodeReader& node, Edge keys, Edge values) {
  return node.Add(MakeTable{.last_wins = true}, {keys, values});
}

// One number for all features, or one for each.
Wire PerFeature(NodeReader& node, const Tensor& list) {
  return {&node, node.AddConstant(list.size() == 1 ? Reshaped(list, {}) : list)};
}

// Fails if broadcasting has made `y` larger than the input.
absl::Status ReturnInShape(NodeReader& node, Edge y) {
  return node.Emit(Reshape{}, {y, node.Add(ShapeOf{}, {node.input(0)})});
}

absl::Status LoadExtractor(NodeReader& node) {
  const Edge indices = node.Add(Reshape{}, {node.input(1), node.AddInts({-1})});
  return node.Return(
      AtLeastMatrix(node, node.Add(Gather{}, {node.input(0), indices, node.AddInt(-1)})));
}

absl::Status LoadBinarizer(NodeReader& node) {
  const Wire x = {&node, node.input(0)};
  return node.Emit(CastLike{},
                   {CastTo(DType::kFloat64, x) > double{node.Float("threshold", 0)}, x});
}

absl::Status LoadFeatureVectorizer(NodeReader& node) {
  const std::vector<int64_t> widths = node.Ints("inputdimensions");
  if (widths.empty() || std::ssize(widths) != node.input_count()) {
    return node.Invalid("has ", Count(node.input_count(), "input"), ", but inputdimensions ",
                        widths);
  }
  // As in ONNX Runtime, an input of another width is cut short, or padded with zeros.
  Edges parts;
  for (int i = 0; i < node.input_count(); ++i) {
    if (widths[i] < 0) return node.Invalid("has inputdimensions ", widths);
    const Wire x = {&node, node.Add(Flatten{1}, {AtLeastMatrix(node, node.input(i))})};
    const Edge padded =
        node.Add(Pad{}, {CastTo(DType::kFloat32, x), node.AddInts({0, 0, 0, widths[i]})});
    parts.push_back(node.Add(
        Slice{}, {padded, node.AddInts({0}), node.AddInts({widths[i]}), node.AddInts({1})}));
  }
  return node.Emit(Concat{1}, parts);
}

absl::Status LoadImputer(NodeReader& node) {
  const Wire x = {&node, node.input(0)};
  const std::vector<int64_t> integers = node.Ints("imputed_value_int64s", {});
  const double replaced = node.Float("replaced_value_float", 0);
  const Wire is_missing = !integers.empty()      ? Equal(x, node.Int("replaced_value_int64", 0))
                          : std::isnan(replaced) ? Apply(BinaryFn::kNotEqual, x, x)
                                                 : Equal(x, replaced);
  const Wire imputed =
      PerFeature(node, integers.empty() ? VectorTensor(node.Floats("imputed_value_floats"))
                                        : VectorTensor(integers));
  return ReturnInShape(node, Where(is_missing, Wire{&node, node.Add(CastLike{}, {imputed, x})}, x));
}

absl::Status LoadNormalizer(NodeReader& node) {
  const int power = node.Choice<int>("norm", {{"MAX", 0}, {"L1", 1}, {"L2", 2}}, "MAX");
  const Wire x = CastTo(DType::kFloat32, {&node, node.input(0)});
  const Reduce fold = {.reducer = power == 0 ? Reducer::kMax : Reducer::kSum, .keep_dims = true};
  const Wire terms = power == 0 ? x : power == 1 ? Abs(x) : Square(x);
  const Wire total = {&node, node.Add(fold, {terms, node.AddInt(-1)})};
  return node.Return(x / Where(Equal(total, 0), 1, power == 2 ? Sqrt(total) : total));
}

// A float64 input keeps its digits until the offset is gone. A float32 one gives the same bits as
// it would in float32.
absl::Status LoadScaler(NodeReader& node) {
  const Wire offset = PerFeature(node, VectorTensor(node.Floats("offset", {0})));
  const Wire scale = PerFeature(node, VectorTensor(node.Floats("scale", {1})));
  const Wire centred =
      CastTo(DType::kFloat64, {&node, node.input(0)}) - CastTo(DType::kFloat64, offset);
  return ReturnInShape(node, CastTo(DType::kFloat32, centred) * scale);
}

absl::Status LoadOneHotEncoder(NodeReader& node) {
  const Tensor categories = IntsOrStrings(node, "cats_int64s", "cats_strings");
  const Edge x = categories.dtype() == DType::kString
                     ? node.Add(Identity{DType::kString}, {node.input(0)})
                     : node.Add(Cast{DType::kInt64}, {node.input(0)});
  const Wire positions = Positions(node, categories.size());
  const Edge table = Table(node, node.AddConstant(categories), positions);
  const Wire found = {&node, node.Add(FindInTable{}, {table, x, node.AddInt(-1)})};
  if (!node.Bool("zeros", true)) {
    const Edge known =
        node.Add(Reduce{.reducer = Reducer::kAll, .empty_means_all = true}, {found >= 0});
    const Edge message = node.AddConstant(ScalarTensor(Cat("it gets an unknown category among")));
    node.Add(Assert{}, {known, message, x}, 0);
  }
  const Wire column = {&node, node.Add(Unsqueeze{}, {found, node.AddInt(-1)})};
  return node.Return(CastTo(DType::kFloat32, Equal(column, positions)));
}

Edge DefaultString(NodeReader& node) {
  return node.AddConstant(ScalarTensor(node.String("default_string", "_Unused")));
}

absl::Status MapEitherWay(NodeReader& node, const std::vector<std::string>& words, Edge numbers) {
  const Edge strings = node.AddConstant(VectorTensor(words));
  return node.Emit(FindEitherWay{}, {node.input(0), Table(node, strings, numbers),
                                     node.AddInt(node.Int("default_int64", -1)),
                                     Table(node, numbers, strings), DefaultString(node)});
}

absl::Status LoadCategoryMapper(NodeReader& node) {
  return MapEitherWay(node, node.Strings("cats_strings"), node.AddInts(node.Ints("cats_int64s")));
}

// The keys or the values of a LabelEncoder.
Tensor ListOf(NodeReader& node, std::string_view prefix) {
  if (node.Has(Cat(prefix, "tensor"))) return node.TensorOf(Cat(prefix, "tensor"));
  if (node.Has(Cat(prefix, "floats"))) return VectorTensor(node.Floats(Cat(prefix, "floats")));
  return IntsOrStrings(node, Cat(prefix, "int64s"), Cat(prefix, "strings"));
}

// A table compares bytes, so each NaN and each zero must have the same.
Edge AsKey(Wire x, DType dtype) {
  x.edge = x.emitter->Add(Identity{dtype}, {x});
  if (!IsFloat(dtype)) return x;
  return Where(Apply(UnaryFn::kIsNan, x), double{NAN}, Where(Equal(x, 0), 0, x));
}

absl::Status LoadLabelEncoder(NodeReader& node) {
  if (node.Has("classes_strings")) {
    const std::vector<std::string> classes = node.Strings("classes_strings");
    return MapEitherWay(node, classes, Positions(node, std::ssize(classes)));
  }
  const Tensor keys = ListOf(node, "keys_"), values = ListOf(node, "values_");
  Edge fallback = DefaultString(node);
  if (node.Has("default_tensor")) {
    const Edge listed = node.AddConstant(node.WeightOf("default_tensor"));
    fallback =
        node.Add(Reshape{}, {node.Add(Identity{values.dtype()}, {listed}), node.AddInts({})});
  } else if (values.dtype() != DType::kString) {
    const Tensor number = IsFloat(values.dtype()) ? ScalarTensor(node.Float("default_float", -0.0f))
                                                  : ScalarTensor(node.Int("default_int64", -1));
    fallback = node.Add(Cast{values.dtype()}, {node.AddConstant(number)});
  }
  const Edge table =
      Table(node, AsKey({&node, node.AddConstant(keys)}, keys.dtype()), node.AddConstant(values));
  return node.Emit(FindInTable{}, {table, AsKey({&node, node.input(0)}, keys.dtype()), fallback});
}

// One row, with the value of each of `wanted`, or zero where the keys lack it.
absl::Status ReturnValuesAt(NodeReader& node, Edge keys, Edge values, Edge wanted) {
  const Edge zero =
      node.Add(Gather{}, {node.Add(Pad{}, {values, node.AddInts({1, 0})}), node.AddInt(0)});
  const Edge found = node.Add(FindInTable{}, {Table(node, keys, values), wanted, zero});
  return node.Emit(Flatten{0}, {found});
}

absl::Status LoadDictVectorizer(NodeReader& node) {
  const Tensor vocabulary = IntsOrStrings(node, "int64_vocabulary", "string_vocabulary");
  const Edges map = node.Add(MapEntries{vocabulary.dtype()}, {node.input(0)}, 2);
  return ReturnValuesAt(node, map[0], map[1], node.AddConstant(vocabulary));
}

absl::Status LoadCastMap(NodeReader& node) {
  const DType dtype = node.Choice<DType>(
      "cast_to",
      {{"TO_FLOAT", DType::kFloat32}, {"TO_STRING", DType::kString}, {"TO_INT64", DType::kInt64}},
      "TO_FLOAT");
  const Edges map = node.Add(MapEntries{DType::kInt64}, {node.input(0)}, 2);
  const Edge values = node.Add(Cast{dtype}, {map[1]});
  if (node.Choice<bool>("map_form", {{"DENSE", false}, {"SPARSE", true}}, "DENSE")) {
    return ReturnValuesAt(node, map[0], values, Positions(node, node.Int("max_map", 1)));
  }
  const Edge order = node.Add(Distinct{.sorted = true}, {map[0]}, 3)[0];
  return node.Emit(Flatten{0}, {node.Add(Gather{}, {values, order})});
}

}  // namespace

Entries PreprocessEntries() {
  return {
      {"ArrayFeatureExtractor", LoadExtractor, kMl},
      {"Binarizer", LoadBinarizer, kMl},
      {"CastMap", LoadCastMap, kMl},
      {"CategoryMapper", LoadCategoryMapper, kMl},
      {"DictVectorizer", LoadDictVectorizer, kMl},
      {"FeatureVectorizer", LoadFeatureVectorizer, kMl},
      {"Imputer", LoadImputer, kMl},
      {"LabelEncoder", LoadLabelEncoder, kMl},
      {"Normalizer", LoadNormalizer, kMl},
      {"OneHotEncoder", LoadOneHotEncoder, kMl},
      {"Scaler", LoadScaler, kMl},
  };
}

}  // namespace frieze::onnx
