// Linear models, support vector machines, and the distances of nearest neighbours.

#include <algorithm>
#include <cmath>

#include "core/tensors.h"
#include "loaders/onnx/entries.h"
#include "loaders/onnx/ml.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/svm.h"
#include "ops/transpose.h"

namespace frieze::onnx {
namespace {

// The input as a float32 matrix. A vector is one row.
Wire Features(NodeReader& node) {
  return CastTo(DType::kFloat32, {&node, node.Add(Flatten{-1}, {node.input(0)})});
}

// A list of floats, as a matrix of so many rows.
absl::StatusOr<Edge> Matrix(NodeReader& node, std::string_view name, int64_t rows) {
  const Tensor list = VectorTensor(node.Floats(name));
  if (rows < 1 || list.size() == 0 || list.size() % rows != 0) {
    return node.Invalid("has ", Count(list.size(), "number"), " in ", name, ", which do not make ",
                        Count(rows, "row"));
  }
  return node.AddConstant(Reshaped(list, Shape{rows, list.size() / rows}));
}

absl::StatusOr<Wire> Vector(NodeReader& node, std::string_view name, int64_t size) {
  const Tensor list = VectorTensor(node.Floats(name));
  if (list.size() == size) return Wire{&node, node.AddConstant(list)};
  return node.Invalid("needs ", Count(size, "number"), " in ", name, ", but has ", list.size());
}

// Of each row of `x` with each of `rows`.
Wire Products(Wire x, Edge rows) {
  return {x.emitter, x.emitter->Add(MatMul{.transpose_b = true}, {x, rows})};
}

Wire Distances(Wire x, Edge rows) {
  Emitter& emitter = *x.emitter;
  const Edge columns = emitter.Add(Transpose{}, {rows, emitter.AddInts({1, 0})});
  return {&emitter, emitter.Add(SquaredDistances{}, {x, columns})};
}

absl::StatusOr<Wire> LinearScores(NodeReader& node, int64_t count) {
  FRIEZE_ASSIGN(const Edge weights, Matrix(node, "coefficients", count));
  const Wire products = Products(Features(node), weights);
  if (node.Floats("intercepts", {}).empty()) return products;
  FRIEZE_ASSIGN(const Wire intercepts, Vector(node, "intercepts", count));
  return products + intercepts;
}

Wire Best(Wire scores) {
  Emitter& emitter = *scores.emitter;
  return {&emitter, emitter.Add(ArgReduce{Extreme::kLargest}, {scores, emitter.AddInt(1)})};
}

Wire BestScore(Wire scores) {
  Emitter& emitter = *scores.emitter;
  return {&emitter, emitter.Add(Reduce{Reducer::kMax}, {scores, emitter.AddInt(1)})};
}

Wire Beside(Wire a, Wire b) { return {a.emitter, a.emitter->Add(Concat{1}, {a, b})}; }

Tensor ClassifierLabels(NodeReader& node) {
  return IntsOrStrings(node, "classlabels_ints", "classlabels_strings");
}

absl::Status Classify(NodeReader& node, const Tensor& labels, Edge winner, Wire scores) {
  return node.Return({node.Add(Gather{}, {node.AddConstant(labels), winner}),
                      Transformed(scores, TransformOf(node))});
}

absl::Status LoadLinearRegressor(NodeReader& node) {
  FRIEZE_ASSIGN(const Wire scores, LinearScores(node, node.Int("targets", 1)));
  return node.Return(Transformed(scores, TransformOf(node)));
}

// A lone score speaks for the second of two classes. If there is no transform, ONNX Runtime shows
// it as it would a probability.
absl::Status LoadLinearClassifier(NodeReader& node) {
  Tensor labels = ClassifierLabels(node);
  const int64_t intercepts = std::ssize(node.Floats("intercepts", {}));
  const int64_t count = intercepts == 1 ? 1 : labels.size();
  if (count == 1 && labels.size() > 2) {
    return node.Invalid("has one intercept for ", labels.size(), " classes");
  }
  FRIEZE_ASSIGN(Wire scores, LinearScores(node, count));
  if (count > 1) return Classify(node, labels, Best(scores), scores);

  const Wire winner = CastTo(DType::kInt64, BestScore(scores) > 0);
  if (labels.size() == 2) {
    scores = Beside(TransformOf(node) == Transform::kNone ? 1 - scores : -scores, scores);
  } else if (labels.dtype() == DType::kString) {
    labels = VectorTensor<std::string>({"0", "1"});
  } else {
    labels = VectorTensor<int64_t>({0, 1});
  }
  return Classify(node, labels, winner, scores);
}

// The kernel function of each row and each of `count` support vectors.
absl::StatusOr<Wire> KernelValues(NodeReader& node, int64_t count) {
  enum class Kind : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };
  const Kind kind = node.Choice<Kind>("kernel_type",
                                      {{"LINEAR", Kind::kLinear},
                                       {"POLY", Kind::kPolynomial},
                                       {"RBF", Kind::kRadial},
                                       {"SIGMOID", Kind::kSigmoid}},
                                      "LINEAR");
  FRIEZE_ASSIGN(const Edge vectors, Matrix(node, "support_vectors", count));
  if (kind == Kind::kLinear) return Products(Features(node), vectors);
  const std::vector<float> parameters = node.Floats("kernel_params", {0, 0, 0});
  if (parameters.size() != 3) {
    return node.Invalid("needs 3 numbers in kernel_params, but has ", parameters.size());
  }
  const double gamma = parameters[0], offset = parameters[1], degree = parameters[2];
  if (kind == Kind::kRadial) return Exp(Distances(Features(node), vectors) * -gamma);
  const Wire base = Products(Features(node), vectors) * gamma + offset;
  return kind == Kind::kSigmoid ? Tanh(base) : Pow(base, degree);
}

// Without support vectors, the coefficients weigh the features themselves.
absl::StatusOr<Wire> MachineScores(NodeReader& node, int64_t vectors, int64_t count) {
  FRIEZE_ASSIGN(const Wire values,
                vectors == 0 ? absl::StatusOr<Wire>(Features(node)) : KernelValues(node, vectors));
  FRIEZE_ASSIGN(const Edge weights, Matrix(node, "coefficients", count));
  const std::vector<float> rho = node.Floats("rho");
  if (rho.empty()) return node.Invalid("has no number in rho");
  return Products(values, weights) + double{rho[0]};
}

absl::Status LoadSvmRegressor(NodeReader& node) {
  FRIEZE_ASSIGN(const Wire score, MachineScores(node, node.Int("n_supports", 0), 1));
  if (node.Bool("one_class", false)) return node.Return(Where(score > 0, Like(score, 1), -1));
  return node.Return(Transformed(score, TransformOf(node)));
}

// Of two classes, both ONNX's reference and ONNX Runtime pick the second if any score is high.
absl::Status LoadSvmWithoutVectors(NodeReader& node, const Tensor& labels) {
  FRIEZE_ASSIGN(const Wire scores, MachineScores(node, 0, labels.size()));
  if (labels.size() != 2 || !node.Floats("prob_a", {}).empty()) {
    return Classify(node, labels, Best(scores), scores);
  }
  const std::vector<float> weights = node.Floats("coefficients");
  const bool is_margin = *std::min_element(weights.begin(), weights.end()) < 0;
  const Wire is_high = is_margin ? BestScore(scores) > 0 : BestScore(scores) >= 0.5;
  return Classify(node, labels, Where(is_high, 1, Best(scores)), scores);
}

absl::Status LoadSvmClassifier(NodeReader& node) {
  constexpr double kLeastProbability = 1e-7;
  const Tensor labels = ClassifierLabels(node);
  const int64_t classes = labels.size(), pairs = classes * (classes - 1) / 2;
  std::vector<int64_t> bounds = {0};
  for (const int64_t count : node.Ints("vectors_per_class", {})) {
    if (count < 0 || count > INT32_MAX) return node.Invalid("has a class of ", count, " vectors");
    bounds.push_back(bounds.back() + count);
  }
  if (bounds.back() == 0) return LoadSvmWithoutVectors(node, labels);
  if (std::ssize(bounds) != classes + 1) {
    return node.Invalid("has ", Count(classes, "label"), ", but ", bounds.size() - 1,
                        " numbers in vectors_per_class");
  }

  FRIEZE_ASSIGN(const Wire values, KernelValues(node, bounds.back()));
  FRIEZE_ASSIGN(const Edge weights, Matrix(node, "coefficients", classes - 1));
  FRIEZE_ASSIGN(const Wire rho, Vector(node, "rho", pairs));
  const Edges votes = node.Add(VoteByPairs{bounds}, {values, weights, rho}, 2);
  Wire scores = {&node, votes[0]};
  if (!node.Floats("prob_a", {}).empty()) {
    FRIEZE_ASSIGN(const Wire slopes, Vector(node, "prob_a", pairs));
    FRIEZE_ASSIGN(const Wire offsets, Vector(node, "prob_b", pairs));
    const Wire firsts = Sigmoid(-(scores * slopes + offsets));
    scores.edge = node.Add(CouplePairs{classes},
                           {Min(Max(firsts, kLeastProbability), 1 - kLeastProbability)});
  } else if (classes == 2) {
    scores = Beside(-scores, scores);
  }
  return Classify(node, labels, votes[1], scores);
}

absl::Status LoadCDist(NodeReader& node) {
  const std::string metric = node.String("metric", "sqeuclidean");
  const Wire squares = Distances({&node, node.input(0)}, node.input(1));
  if (metric == "sqeuclidean") return node.Return(squares);
  return metric == "euclidean" ? node.Return(Sqrt(squares)) : node.Lacks("metric ", metric);
}

}  // namespace

Entries MlModelEntries() {
  return {
      {"CDist", LoadCDist, kMicrosoft},
      {"LinearClassifier", LoadLinearClassifier, kMl},
      {"LinearRegressor", LoadLinearRegressor, kMl},
      {"SVMClassifier", LoadSvmClassifier, kMl},
      {"SVMRegressor", LoadSvmRegressor, kMl},
  };
}

}  // namespace frieze::onnx
