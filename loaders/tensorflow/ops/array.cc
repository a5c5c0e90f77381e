#include <algorithm>

#include "core/dtypes.h"
#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/wires.h"
#include "ops/cumulate.h"
#include "ops/expand.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/ordering.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/scatter.h"
#include "ops/segment.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/top_k.h"
#include "ops/transpose.h"

namespace frieze::tensorflow {
namespace {

Wire Along(Reducer reducer, Wire x, int64_t axis) {
  return Then(x, Reduce{reducer}, {x.emitter->AddInt(axis)});
}

Wire Length(Wire x) { return Pick(Then(x, ShapeOf()), 0); }

Wire Repeated(Wire value, Wire count) { return Then(value, Expand(), {WithAxis(count, 0).edge}); }

Wire Between(Wire x, Wire start, Wire end) {
  return Then(x, Slice(), {WithAxis(start, 0), WithAxis(end, 0)});
}

// Row-major, for a vector of sizes.
Wire StridesOf(Wire shape) {
  return Then(shape, Cumulate{.running = Running::kProd, .exclusive = true, .reverse = true},
              {shape.emitter->AddInt(0)});
}

// The coordinates of each offset, along a new last axis.
Wire Unravel(Wire offsets, Wire shape) {
  Check((offsets >= 0) & (offsets < Along(Reducer::kProd, shape, 0)),
        "each index must lie within the shape", shape);
  return Apply(BinaryFn::kFloorMod, WithAxis(offsets, -1) / Max(StridesOf(shape), 1),
               Max(shape, 1));
}

Wire Ravel(Wire coordinates, Wire shape) {
  return Along(Reducer::kSum, coordinates * StridesOf(shape), -1);
}

// ---- Order and equality.

struct Groups {
  Wire firsts, labels, counts;
};

Groups GroupsOf(Wire x, Edge axis = Edge::kNone, bool sorted = false) {
  const Edges found = x.emitter->Add(Distinct{sorted}, {x, axis}, 3);
  return {{x.emitter, found[0]}, {x.emitter, found[1]}, {x.emitter, found[2]}};
}

template <bool kHasAxis>
absl::Status LoadUnique(NodeReader& node) {
  const Wire x = Input(node, 0);
  const Groups groups = GroupsOf(x, kHasAxis ? node.input(1) : Edge::kNone);
  const Edge axis =
      kHasAxis ? Pick(Join(IndexInput(node, 1), {node.AddInts({0})}), 0).edge : node.AddInt(0);
  const DType dtype = node.Type("out_idx", DType::kInt32);
  return node.Return({Then(x, Gather(), {groups.firsts, axis}), CastTo(dtype, groups.labels),
                      CastTo(dtype, groups.counts)});
}

absl::Status LoadListDiff(NodeReader& node) {
  const Wire x = Input(node, 0), y = Input(node, 1);
  const Groups groups = GroupsOf(Join(y, {x.edge}));
  const Wire start = Length(y);
  const Wire labels = Between(groups.labels, start, Length(groups.labels));
  const Wire kept = Positions(Pick(groups.firsts, labels) >= start);
  return node.Return({Pick(x, kept), CastTo(node.Type("out_idx", DType::kInt32), kept)});
}

absl::Status LoadNthElement(NodeReader& node) {
  const TopK op = {.extreme = node.Bool("reverse", false) ? Extreme::kLargest : Extreme::kSmallest};
  const Wire n = Input(node, 1);
  return node.Return(Pick({&node, node.Add(op, {node.input(0), n + 1}, 2)[0]}, n, -1));
}

// False too for a target out of range, and for a row that is not all finite.
template <bool kTakesK>
absl::Status LoadInTopK(NodeReader& node) {
  const Wire scores = Input(node, 0), targets = IndexInput(node, 1);
  const Wire k = kTakesK ? IndexInput(node, 2) : Like(targets, node.Int("k"));
  const Wire valid = (targets >= 0) & (targets < Pick(Then(scores, ShapeOf()), 1));
  const Wire own = Then(scores, GatherElements{1}, {WithAxis(Where(valid, targets, 0), 1).edge});
  const Wire better = Along(Reducer::kSum, CastTo(DType::kInt64, scores > own), 1);
  return node.Return(valid & (better < k) &
                     Along(Reducer::kAll, Apply(UnaryFn::kIsFinite, scores), 1));
}

template <bool kUpper>
absl::Status LoadBound(NodeReader& node) {
  return node.Return(CastTo(node.Type("out_type", DType::kInt32),
                            Then(Input(node, 0), SearchSorted{kUpper}, {node.input(1)})));
}

absl::Status LoadBucketize(NodeReader& node) {
  const std::vector<float> boundaries = node.Floats("boundaries");
  if (!std::is_sorted(boundaries.begin(), boundaries.end())) {
    return node.Invalid("has boundaries that are not sorted");
  }
  const DType dtype = node.Type("T") == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  const Wire x = Input(node, 0);
  const Wire sorted =
      WithAxis(CastTo(dtype, {&node, node.AddConstant(VectorTensor(boundaries))}), 0);
  const Wire places =
      Then(sorted, SearchSorted{.after_equals = true}, {WithShape(CastTo(dtype, x), {1, -1}).edge});
  return node.Emit(Reshape(), {CastTo(DType::kInt32, places), Then(x, ShapeOf())});
}

// Each row of the two inputs is a set. The result is sparse, and sorted within each row.
absl::Status LoadSetOperation(NodeReader& node) {
  const Wire a = Input(node, 0), b = Input(node, 1);
  const Wire both = Join(a, {b.edge}, -1);
  const Wire flat = WithShape(both, {-1});
  const Wire width = Max(Pick(Then(both, ShapeOf{.start = -1}), 0), 1);
  const Wire position = Iota(Length(flat));
  const Wire row = position / width;
  const Wire from_a = position - row * width < Pick(Then(a, ShapeOf{.start = -1}), 0);

  const Wire ranks = GroupsOf(flat, Edge::kNone, /*sorted=*/true).labels;
  const Groups members = GroupsOf(row * Length(flat) + ranks, Edge::kNone, /*sorted=*/true);
  const auto any = [&](Wire mask) {
    return Then(mask, Segment(), {members.labels, Length(members.firsts)});
  };
  const Wire in_a = any(from_a), in_b = any(~from_a);
  const Wire mask = node.Choice<Wire>("set_operation", {{"a-b", in_a & ~in_b},
                                                        {"b-a", in_b & ~in_a},
                                                        {"intersection", in_a & in_b},
                                                        {"union", in_a | in_b}});
  const Wire kept = Pick(members.firsts, Positions(mask));
  const Wire rows = Pick(row, kept);
  const Groups by_row = GroupsOf(rows);
  const Wire columns = Iota(Length(kept)) - Pick(by_row.firsts, by_row.labels);
  const Wire batch = Then(a, ShapeOf{.end = -1});
  const Wire longest = Max(Along(Reducer::kMax, by_row.counts, 0), 0);
  return node.Return({Join(Unravel(rows, batch), {WithAxis(columns, 1).edge}, 1), Pick(flat, kept),
                      Join(batch, {WithAxis(longest, 0).edge})});
}

absl::Status LoadSetSize(NodeReader& node) {
  const Wire values = Input(node, 1), shape = Input(node, 2);
  const Wire rows = Ravel(Input(node, 0), shape) / Max(Pick(shape, Length(shape) - 1), 1);
  const Groups members = GroupsOf(rows * Length(values) + GroupsOf(values).labels);
  const Wire batch = Between(shape, Like(shape, 0), Like(shape, -1));
  const Edge no_weights = node.AddConstant(Tensor(DType::kInt32, {0}));
  const Wire sizes =
      Then(Pick(rows, members.firsts), Bincount(), {Along(Reducer::kProd, batch, 0), no_weights});
  return node.Emit(Reshape(), {sizes, batch});
}

// ---- Sparse tensors, each of which is three inputs: coordinates, values and a shape.

absl::Status LoadUnravelIndex(NodeReader& node) {
  return node.Return(Then(Unravel(Input(node, 0), Input(node, 1)), Transpose()));
}

absl::Status LoadSparseToDense(NodeReader& node) {
  const Wire shape = Input(node, 1);
  const Wire matrix = Join({&node, node.AddInts({-1})}, {Then(shape, ShapeOf()).edge});
  const Wire coordinates = Then(Input(node, 0), Reshape(), {matrix.edge});
  return node.Emit(ScatterNd(), {Then(Input(node, 3), Expand(), {shape.edge}), coordinates,
                                 Repeated(Input(node, 2), Length(coordinates))});
}

absl::Status LoadSparseDenseAdd(NodeReader& node) {
  const Wire dense = Input(node, 3), shape = IndexInput(node, 2);
  Check(Equal(shape, Then(dense, ShapeOf())), "the dense input must have the shape", shape);
  return node.Emit(ScatterNd{.combine = Combine::kAdd}, {dense, node.input(0), node.input(1)});
}

absl::Status LoadSparseDenseMatMul(NodeReader& node) {
  const bool adjoint_a = node.Bool("adjoint_a", false), adjoint_b = node.Bool("adjoint_b", false);
  if (IsComplex(node.Type("T")) && (adjoint_a || adjoint_b)) return node.Lacks("complex adjoints");
  const int64_t outer = adjoint_a ? 1 : 0, inner = 1 - outer;
  const Wire coordinates = IndexInput(node, 0), shape = Input(node, 2);
  const Wire b = Then(Input(node, 3), Transpose{{adjoint_b ? 1 : 0, adjoint_b ? 0 : 1}});
  Check(Equal(Pick(shape, inner), Length(b)), "the dense matrix must fit a sparse one of", shape);
  const Wire terms = Pick(b, Pick(coordinates, inner, 1)) * WithAxis(Input(node, 1), 1);
  return node.Emit(Segment(), {terms, Pick(coordinates, outer, 1), Pick(shape, outer)});
}

absl::Status LoadSparseReshape(NodeReader& node) {
  const Wire from = Input(node, 1), wanted = Input(node, 2);
  const Wire size = Along(Reducer::kProd, from, 0);
  const Wire open = Equal(wanted, -1);
  const Wire rest = Along(Reducer::kProd, Where(open, 1, wanted), 0);
  const Wire to = Where(open, size / Max(rest, 1), wanted);
  Check((to >= 0) & Equal(Along(Reducer::kProd, to, 0), size),
        "the new shape must hold as many elements as", from);
  return node.Return({Unravel(Ravel(Input(node, 0), from), to), to});
}

absl::Status LoadSparseFillEmptyRows(NodeReader& node) {
  const Wire coordinates = Input(node, 0), shape = Input(node, 2);
  const Wire rows = Pick(coordinates, 0, 1);
  const Wire is_empty = ~Then(Equal(rows, rows), Segment(), {rows, Pick(shape, 0)});
  const Wire empty_rows = Positions(is_empty);
  const Wire first_axis = CastTo(DType::kInt64, Equal(Iota(Length(shape)), 0));
  const Wire all = Join(coordinates, {(WithAxis(empty_rows, 1) * first_axis).edge});
  const Wire values = Join(Input(node, 1), {Repeated(Input(node, 3), Length(empty_rows)).edge});
  const Wire order = {
      &node, node.Add(TopK{.extreme = Extreme::kSmallest}, {Pick(all, 0, 1), Length(all)}, 2)[1]};
  return node.Return({Pick(all, order), Pick(values, order), is_empty,
                      Between(Then(order, InvertPermutation()), Like(rows, 0), Length(rows))});
}

// ---- Updates, and the rest.

// A row's number wraps around.
template <Combine kCombine>
absl::Status LoadInplace(NodeReader& node) {
  const Wire x = Input(node, 0);
  const Wire rows = Apply(BinaryFn::kFloorMod, IndexInput(node, 1), Length(x));
  return node.Emit(ScatterNd{.combine = kCombine}, {x, WithAxis(rows, -1), node.input(2)});
}

// Where each axis of format `of` lies in format `in`.
absl::StatusOr<std::vector<int64_t>> AxesIn(const std::string& of, const std::string& in) {
  if (!std::is_permutation(of.begin(), of.end(), in.begin(), in.end())) {
    return InvalidModel("has formats ", Quoted{of}, " and ", Quoted{in}, " with different axes");
  }
  std::vector<int64_t> axes;
  for (const char axis : of) axes.push_back(static_cast<int64_t>(in.find(axis)));
  return axes;
}

absl::Status LoadDimMap(NodeReader& node) {
  FRIEZE_ASSIGN(const std::vector<int64_t> axes,
                AxesIn(node.String("src_format", "NHWC"), node.String("dst_format", "NCHW")));
  const Wire table = Then({&node, node.AddInts(axes)}, CastLike(), {node.input(0)});
  return node.Emit(Gather{.negative_indices = true}, {table, node.input(0)});
}

// An input that is two short has only the spatial axes.
absl::Status LoadVecPermute(NodeReader& node) {
  std::string from = node.String("src_format", "NHWC"), to = node.String("dst_format", "NCHW");
  FRIEZE_ASSIGN(std::vector<int64_t> axes, AxesIn(to, from));
  const int64_t rank = std::ssize(axes);
  for (std::string* format : {&from, &to}) {
    std::erase_if(*format, [](char axis) { return axis == 'N' || axis == 'C'; });
  }
  FRIEZE_ASSIGN(const std::vector<int64_t> spatial, AxesIn(to, from));
  axes.insert(axes.end(), spatial.begin(), spatial.end());
  const Wire x = Input(node, 0);
  const Wire length = Length(x);
  Check(Equal(length, rank) | Equal(length, std::ssize(spatial)), "the length must suit the format",
        length);
  const Wire start = Where(Equal(length, rank), Like(length, 0), rank);
  return node.Return(Pick(x, Pick({&node, node.AddInts(axes)}, Iota(length) + start)));
}

// The library never prints.
absl::Status LoadPrint(NodeReader& node) {
  node.inputs();
  return node.Emit(Identity(), {node.input(0)});
}

absl::Status LoadPrintV2(NodeReader& node) {
  node.inputs();
  return node.Return(Edges());
}

}  // namespace

Entries ArrayEntries() {
  return {
      {"Bucketize", LoadBucketize},
      {"DataFormatDimMap", LoadDimMap},
      {"DataFormatVecPermute", LoadVecPermute},
      {"DenseToDenseSetOperation", LoadSetOperation},
      {"InTopK", LoadInTopK<false>},
      {"InTopKV2", LoadInTopK<true>},
      {"InplaceAdd", LoadInplace<Combine::kAdd>},
      {"InplaceSub", LoadInplace<Combine::kSub>},
      {"InplaceUpdate", LoadInplace<Combine::kReplace>},
      {"ListDiff", LoadListDiff},
      {"LowerBound", LoadBound<false>},
      {"NthElement", LoadNthElement},
      {"Print", LoadPrint},
      {"PrintV2", LoadPrintV2},
      {"SetSize", LoadSetSize},
      {"SparseFillEmptyRows", LoadSparseFillEmptyRows},
      {"SparseReshape", LoadSparseReshape},
      {"SparseTensorDenseAdd", LoadSparseDenseAdd},
      {"SparseTensorDenseMatMul", LoadSparseDenseMatMul},
      {"SparseToDense", LoadSparseToDense},
      {"Unique", LoadUnique<false>},
      {"UniqueV2", LoadUnique<true>},
      {"UniqueWithCounts", LoadUnique<false>},
      {"UniqueWithCountsV2", LoadUnique<true>},
      {"UnravelIndex", LoadUnravelIndex},
      {"UpperBound", LoadBound<true>},
  };
}

}  // namespace frieze::tensorflow
