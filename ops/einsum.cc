#include "ops/einsum.h"

#include <algorithm>
#include <map>
#include <utility>

#include "inference/builder.h"
#include "inference/solver.h"
#include "ops/compose.h"
#include "ops/concat.h"
#include "ops/diagonals.h"
#include "ops/expand.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"

namespace frieze {
namespace {

// One for each axis: a letter or, for those that "..." stands for, a count back from -1.
using Labels = std::vector<int>;

struct Equation {
  std::vector<Labels> inputs;
  Labels output;
};

constexpr std::string_view kEllipsis = "...";

int64_t Find(const Labels& labels, int label) {
  return std::find(labels.begin(), labels.end(), label) - labels.begin();
}

bool Has(const Labels& labels, int label) { return Find(labels, label) < std::ssize(labels); }

Labels Joined(Labels a, const Labels& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Labels Among(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int label) { return !Has(others, label); });
  return labels;
}

Labels Without(Labels labels, const Labels& others) {
  std::erase_if(labels, [&](int label) { return Has(others, label); });
  return labels;
}

absl::StatusOr<Labels> ParseTerm(std::string_view term, int64_t unnamed) {
  Labels labels;
  const size_t dots = term.find(kEllipsis);
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      for (int64_t axis = -unnamed; axis < 0; ++axis) labels.push_back(static_cast<int>(axis));
      i += kEllipsis.size() - 1;
    } else if ((term[i] >= 'a' && term[i] <= 'z') || (term[i] >= 'A' && term[i] <= 'Z')) {
      labels.push_back(static_cast<unsigned char>(term[i]));
    } else {
      return InvalidModel("cannot read the term ", Quoted{term});
    }
  }
  return labels;
}

// With no "->", the output has the unnamed axes, and then the letters that come once, in order.
Labels ImpliedOutput(Labels all) {
  std::sort(all.begin(), all.end());
  Labels output;
  for (const int label : all) {
    const bool stays = label < 0 || std::count(all.begin(), all.end(), label) == 1;
    if (stays && !Has(output, label)) output.push_back(label);
  }
  return output;
}

absl::StatusOr<Equation> Parse(std::string text, const std::vector<Dims>& shapes) {
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  std::string_view left = std::string_view(text).substr(0, arrow);
  if (std::count(left.begin(), left.end(), ',') + 1 != std::ssize(shapes)) {
    return InvalidModel("gets ", Count(std::ssize(shapes), "input"), " for ", Quoted{text});
  }
  Equation equation;
  Labels all;
  int64_t most_unnamed = 0;
  for (const Dims& shape : shapes) {
    const std::string_view term = left.substr(0, left.find(','));
    left.remove_prefix(std::min(left.size(), term.size() + 1));
    const int64_t unnamed = std::ssize(shape) - std::ssize(term) + std::ssize(kEllipsis);
    FRIEZE_ASSIGN(const Labels labels, ParseTerm(term, unnamed));
    if (labels.size() != shape.size()) {
      return InvalidModel("gets ", shape, " for the term ", Quoted{term});
    }
    if (Has(labels, -1)) most_unnamed = std::max(most_unnamed, unnamed);
    all.insert(all.end(), labels.begin(), labels.end());
    equation.inputs.push_back(labels);
  }
  if (arrow == std::string::npos) {
    equation.output = ImpliedOutput(all);
    return equation;
  }
  FRIEZE_ASSIGN(equation.output, ParseTerm(text.substr(arrow + 2), most_unnamed));
  for (int64_t i = 0; i < std::ssize(equation.output); ++i) {
    if (!Has(all, equation.output[i]) || Find(equation.output, equation.output[i]) != i) {
      return InvalidModel("has an output letter that is new or repeated in ", Quoted{text});
    }
  }
  return equation;
}

struct Labelled {
  Edge edge;
  Labels labels;
};

Labelled Arranged(Builder& b, const Labelled& x, const Labels& labels) {
  if (x.labels == labels) return x;
  std::vector<int64_t> order;
  for (const int label : labels) order.push_back(Find(x.labels, label));
  return {b.Add(Transpose{order}, {x.edge}), labels};
}

// Takes the diagonal of each two axes that share a label.
Labelled WithoutRepeats(Builder& b, const Labelled& x) {
  for (int64_t second = 0; second < std::ssize(x.labels); ++second) {
    const int64_t first = Find(x.labels, x.labels[second]);
    if (first == second) continue;
    std::vector<int64_t> order;
    Labels labels;
    for (int64_t i = 0; i < std::ssize(x.labels); ++i) {
      if (i == first || i == second) continue;
      order.push_back(i);
      labels.push_back(x.labels[i]);
    }
    order.push_back(first);
    order.push_back(second);
    labels.push_back(x.labels[first]);
    const Wire moved = {&b, b.Add(Transpose{order}, {x.edge})};
    return WithoutRepeats(b, {b.Add(GetDiagonals(), {moved, b.AddInt(0), Like(moved, 0)}), labels});
  }
  return x;
}

Labelled SummedTo(Builder& b, const Labelled& x, const Labels& kept) {
  std::vector<int64_t> axes;
  for (const int label : Without(x.labels, kept)) axes.push_back(Find(x.labels, label));
  if (axes.empty()) return x;
  return {b.Add(Reduce{Reducer::kSum}, {x.edge, b.AddInts(axes)}), Among(x.labels, kept)};
}

// The product of the sizes of some axes, as a vector of one.
Edge SizeAlong(Builder& b, const Labelled& x, const Labels& labels) {
  Edges sizes;
  for (const int label : labels) {
    const int64_t axis = Find(x.labels, label);
    sizes.push_back(b.Add(ShapeOf{.start = axis, .end = axis + 1}, {x.edge}));
  }
  return sizes.empty() ? b.AddInts({1}) : Fold(b, BinaryFn::kMul, sizes).edge;
}

Edge WithSizes(Builder& b, Edge x, const Edges& sizes) {
  return b.Add(Reshape(), {x, sizes.empty() ? b.AddInts({}) : b.Add(Concat{.axis = 0}, sizes)});
}

Edge AsMatrices(Builder& b, const Labelled& x, const Labels& batch, const Labels& rows,
                const Labels& columns) {
  const Labelled arranged = Arranged(b, x, Joined(Joined(batch, rows), columns));
  if (rows.size() == 1 && columns.size() == 1) return arranged.edge;
  Edges sizes;
  for (const int label : batch) sizes.push_back(SizeAlong(b, x, {label}));
  sizes.push_back(SizeAlong(b, x, rows));
  sizes.push_back(SizeAlong(b, x, columns));
  return WithSizes(b, arranged.edge, sizes);
}

// Broadcasts `x` along the `inner` axes to the sizes that `other` has there.
Edge Stretched(Builder& b, const Labelled& x, const Labelled& other, const Labels& inner) {
  Edges sizes;
  for (const int label : x.labels) sizes.push_back(SizeAlong(b, other, Among({label}, inner)));
  return b.Add(Expand{.two_way = true}, {x.edge, b.Add(Concat{.axis = 0}, sizes)});
}

bool HasFixedShape(const Builder& b, const Labelled& x) {
  const std::optional<Dims> shape = b.shape(x.edge);
  return shape && Constants(*shape).has_value();
}

// Multiplies two terms, and sums over the labels that are not `kept`.
Labelled Contract(Builder& b, Labelled left, Labelled right, const Labels& kept) {
  left = SummedTo(b, left, Joined(kept, right.labels));
  right = SummedTo(b, right, Joined(kept, left.labels));
  // The product's last axis is the right term's, so this saves transposing it.
  if (!kept.empty() && Has(left.labels, kept.back()) && !Has(right.labels, kept.back())) {
    std::swap(left, right);
  }
  const Labels shared = Among(left.labels, right.labels);
  const Labels batch = Among(shared, kept), inner = Without(shared, kept);
  const Labels rows = Without(left.labels, shared), columns = Without(right.labels, shared);
  const bool turned = !inner.empty() && Has(inner, right.labels.back());
  // Once they are merged, inner sizes of [1, 3] and [3, 1] would pass for equal.
  if (inner.size() > 1 && !HasFixedShape(b, left)) {
    left.edge = Stretched(b, left, right, inner);
  } else if (inner.size() > 1 && !HasFixedShape(b, right)) {
    right.edge = Stretched(b, right, left, inner);
  }
  const Edge x = AsMatrices(b, left, batch, rows, inner);
  const Edge y = AsMatrices(b, right, batch, turned ? columns : inner, turned ? inner : columns);
  Labelled product = {b.Add(MatMul{.transpose_b = turned}, {x, y}),
                      Joined(Joined(batch, rows), columns)};
  if (rows.size() == 1 && columns.size() == 1) return product;
  Edges sizes;
  for (const int label : batch) sizes.push_back(SizeAlong(b, product, {label}));
  for (const int label : rows) sizes.push_back(SizeAlong(b, left, {label}));
  for (const int label : columns) sizes.push_back(SizeAlong(b, right, {label}));
  return {WithSizes(b, product.edge, sizes), product.labels};
}

// Gives a label of its own to each axis of size 1 that is broadcast, and so is merely summed away.
void DetachBroadcastAxes(const std::vector<Dims>& shapes, Equation& equation) {
  Labels longer;
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t axis = 0; axis < shapes[i].size(); ++axis) {
      if (!Same(shapes[i][axis], 1)) longer.push_back(equation.inputs[i][axis]);
    }
  }
  int unused = 'z' + 1;
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t axis = 0; axis < shapes[i].size(); ++axis) {
      int& label = equation.inputs[i][axis];
      if (Same(shapes[i][axis], 1) && Has(longer, label)) label = unused++;
    }
  }
}

}  // namespace

void Einsum::Rules(Solver& s) const {
  const Fact y = s.output(0);
  std::vector<Dims> shapes;
  for (int i = 0; i < s.input_count(); ++i) {
    s.Equal(y.dtype(), s.input(i).dtype());
    s.Given(s.input(i).shape(), [&](const Dims& dims) { shapes.push_back(dims); });
  }
  if (std::ssize(shapes) < s.input_count()) return;
  const absl::StatusOr<Equation> parsed = Parse(equation, shapes);
  if (!parsed.ok()) {
    s.Require(false, MessageOf(parsed.status()));
    return;
  }
  std::map<int, Dim> sizes;
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (int axis = 0; axis < std::ssize(shapes[i]); ++axis) {
      const int label = parsed->inputs[i][axis];
      Dim& size = sizes.try_emplace(label, 1).first->second;
      const Dim& own = shapes[i][axis];
      if (const int64_t first = Find(parsed->inputs[i], label); first != axis) {
        s.Equal(shapes[i][first], own, "equal sizes on axes ", first, " and ", axis, " of input ",
                i);
      } else if (label < 0 || Same(size, 1) || Same(own, 1)) {
        size = s.Broadcast(size, own, axis);
      } else {
        s.Equal(size, own, "one size for the letter ", std::string(1, static_cast<char>(label)));
      }
    }
  }
  Dims shape;
  for (const int label : parsed->output) shape.push_back(sizes[label]);
  s.Equal(y.shape(), shape);
}

EdgesOr Einsum::Lower(Builder& b) const {
  std::vector<Dims> shapes;
  for (const Edge input : b.inputs()) {
    const std::optional<Dims> shape = b.shape(input);
    if (!shape) return NotSupported("needs to know its inputs' ranks");
    shapes.push_back(*shape);
  }
  FRIEZE_ASSIGN(Equation parsed, Parse(equation, shapes));
  DetachBroadcastAxes(shapes, parsed);
  Labelled result = WithoutRepeats(b, {b.input(0), parsed.inputs[0]});
  for (size_t i = 1; i < shapes.size(); ++i) {
    Labels later;
    for (size_t j = i + 1; j < shapes.size(); ++j) {
      later = Joined(std::move(later), parsed.inputs[j]);
    }
    result = Contract(b, result, WithoutRepeats(b, {b.input(i), parsed.inputs[i]}),
                      Joined(later, parsed.output));
  }
  return Edges{Arranged(b, SummedTo(b, result, parsed.output), parsed.output).edge};
}

}  // namespace frieze
