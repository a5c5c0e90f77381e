#include "ops/control.h"

#include "core/graph.h"
#include "core/tensors.h"
#include "loaders/limits.h"
#include "loaders/onnx/entries.h"
#include "ops/checks.h"
#include "ops/compose.h"
#include "ops/concat.h"
#include "ops/containers.h"
#include "ops/gather.h"
#include "ops/generate.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/reverse.h"
#include "ops/sequence.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace frieze::onnx {
namespace {

Edges Joined(Edges a, const Edges& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// A graph that takes `inputs` values of its own, and gives at least `least_outputs`.
absl::StatusOr<Graph> BodyOf(NodeReader& node, std::string_view name, int inputs,
                             int least_outputs) {
  FRIEZE_ASSIGN(Graph body, node.GraphOf(name));
  const int64_t own = std::ssize(body.inputs()) - std::ssize(node.captured());
  if (own != inputs || std::ssize(body.outputs()) < least_outputs) {
    return node.Invalid("needs a ", name, " with ", Count(inputs, "input"), " and ",
                        Count(least_outputs, "output"), ", but it has ", own, " and ",
                        body.outputs().size());
  }
  if (std::ssize(body.outputs()) > kMaxNodeEdges) {
    return node.Invalid("has a ", name, " with ", body.outputs().size(),
                        " outputs, above the limit of ", kMaxNodeEdges);
  }
  return body;
}

// Builds a Loop: first its inputs, carried and then captured, and then the nodes of its body.
class LoopMaker : private Graph, public Emitter {
 public:
  explicit LoopMaker(Emitter& outer) : Emitter(*this, outer.origin()), outside_(outer) {
    AddInput("iteration", {});
  }

  Wire iteration() { return {this, inputs()[0].edge}; }
  Edge True() { return AddConstant(ScalarTensor(true)); }

  // What stands for these outer edges in the body.
  Edges Pass(const Edges& outer) {
    Edges inner;
    for (const Edge edge : outer) {
      inner.push_back(AddInput(Cat("input ", outer_.size()), {}));
      outer_.push_back(edge);
    }
    return inner;
  }

  // `results` are the condition, the carried values and the stacked ones.
  EdgesOr Finish(Edge limit, Edge condition, int carried, const Edges& results) {
    for (const Edge edge : results) AddOutput(Cat("output ", outputs().size()), edge);
    Tidy();
    return AddLoop(outside_, carried, Joined({limit, condition}, outer_), *this);
  }

 private:
  Emitter& outside_;
  Edges outer_;
};

absl::Status LoadIf(NodeReader& node) {
  Bodies branches;
  for (const std::string_view name : {"then_branch", "else_branch"}) {
    FRIEZE_ASSIGN(Graph branch, BodyOf(node, name, 0, node.output_count()));
    branches.push_back(std::make_shared<const Graph>(std::move(branch)));
  }
  return node.Return(
      node.Add(If{}, Joined({node.input(0)}, node.captured()), node.output_count(), branches));
}

absl::Status LoadLoop(NodeReader& node) {
  const int carried = std::max(node.input_count() - Loop::kFirstCarried, 0);
  FRIEZE_ASSIGN(const Graph body,
                BodyOf(node, "body", 2 + carried, 1 + std::max(carried, node.output_count())));
  LoopMaker loop(node);
  // The body runs only while the condition holds.
  Edges arguments = {loop.iteration(), loop.True()};
  for (int i = 0; i < 2; ++i) {
    const auto& declared = body.inputs()[i].type.shape;
    if (declared && declared->size() == 1) {
      arguments[i] = loop.Add(Unsqueeze{}, {arguments[i], loop.AddInt(0)});
    }
  }
  // A body may take an optional and give its element, but a Loop carries values of one kind.
  std::vector<int> boxed;
  for (int i = 0; i < carried; ++i) {
    if (body.inputs()[2 + i].type.kind == ValueKind::kOptional) boxed.push_back(i);
  }
  Edges initial(node.inputs().end() - carried, node.inputs().end());
  for (const int i : boxed) initial[i] = node.Add(MakeOptional{}, {initial[i]});
  Edges results = loop.Inline(body, Joined(arguments, loop.Pass(Joined(initial, node.captured()))));
  for (const int i : boxed) results[1 + i] = loop.Add(MakeOptional{}, {results[1 + i]});
  FRIEZE_ASSIGN(Edges outputs, loop.Finish(node.input(0), node.input(1), carried, results));
  for (const int i : boxed) {
    if (body.outputs()[1 + i].type.kind.value_or(ValueKind::kOptional) != ValueKind::kOptional) {
      outputs[i] = node.Add(OptionalElement{}, {outputs[i]});
    }
  }
  return node.Return(std::move(outputs));
}

Wire SizeOnAxis(Emitter& emitter, Edge x, int64_t axis) {
  const Edge shape = emitter.Add(ShapeOf{}, {x});
  return {&emitter, emitter.Add(Gather{.negative_indices = true}, {shape, emitter.AddInt(axis)})};
}

void RequireOneLength(Emitter& emitter, Wire a, Wire b) {
  const Edge message = emitter.AddConstant(ScalarTensor(Cat("its inputs differ in length:")));
  emitter.Add(Assert{}, {Equal(a, b), message, a, b}, 0);
}

Edge MoveFirstAxis(Emitter& emitter, Edge x, int64_t to) {
  const Edge rank = emitter.Add(SizeOf{}, {emitter.Add(ShapeOf{}, {x})});
  const Wire axes = {&emitter, emitter.Add(Range{}, {emitter.AddInt(0), rank, emitter.AddInt(1)})};
  const Wire place = {&emitter,
                      emitter.Add(Gather{.negative_indices = true}, {axes, emitter.AddInt(to)})};
  const Wire order = Where(axes < place, axes + 1, Where(Equal(axes, place), 0, axes));
  return emitter.Add(Transpose{}, {x, order});
}

// How a Scan walks each of its scanned inputs, or lays out each of its stacked outputs.
struct Walks {
  std::vector<int64_t> axes;
  std::vector<int64_t> backwards;
};

absl::StatusOr<Walks> WalksOf(NodeReader& node, std::string_view axes, std::string_view directions,
                              size_t count) {
  const std::vector<int64_t> zeros(count);
  Walks walks = {node.Ints(axes, zeros), node.Ints(directions, zeros)};
  if (walks.axes.size() == count && walks.backwards.size() == count) return walks;
  return node.Invalid("needs ", count, " entries in ", axes, " and in ", directions, ", but has ",
                      walks.axes, " and ", walks.backwards);
}

// Gives the next states and the slices to stack, from the states, slices and captured values.
using Step = absl::FunctionRef<EdgesOr(Emitter&, const Edges&)>;

// `inputs` are the states, the scanned inputs and the captured values.
EdgesOr AddScan(Emitter& emitter, const Edges& inputs, int states, const Walks& walks, Step step) {
  const Wire length = SizeOnAxis(emitter, inputs[states], walks.axes[0]);
  LoopMaker loop(emitter);
  Edges arguments = loop.Pass(inputs);
  const Wire from_end = Wire{&loop, loop.Pass({length})[0]} - 1 - loop.iteration();
  for (size_t i = 0; i < walks.axes.size(); ++i) {
    if (i > 0) {
      RequireOneLength(emitter, length, SizeOnAxis(emitter, inputs[states + i], walks.axes[i]));
    }
    Edge& slice = arguments[states + i];
    slice = loop.Add(Gather{}, {slice, walks.backwards[i] != 0 ? from_end : loop.iteration(),
                                loop.AddInt(walks.axes[i])});
  }
  FRIEZE_ASSIGN(const Edges results, step(loop, arguments));
  return loop.Finish(length, Edge::kNone, states, Joined({loop.True()}, results));
}

// Runs `scan` on the start of each scanned input, and pads what it stacks with zeros. The length is
// `inputs[count]`, which follows the states and the scanned inputs.
EdgesOr ScanStart(Emitter& emitter, Edges inputs, int states, int count, Step scan) {
  const Edge zero = emitter.AddInts({0});
  const Wire length = {&emitter, emitter.Add(Unsqueeze{}, {inputs[count], zero})};
  const Wire rest = SizeOnAxis(emitter, inputs[states], 0) - length;
  const Edge message = emitter.AddConstant(ScalarTensor(Cat("a sequence length is out of range:")));
  const Edge fits = emitter.Add(Squeeze{}, {(length > 0) & (rest >= 0)});
  emitter.Add(Assert{}, {fits, message, length}, 0);
  inputs.erase(inputs.begin() + count);
  for (int i = states; i < count; ++i) inputs[i] = emitter.Add(Slice{}, {inputs[i], zero, length});
  FRIEZE_ASSIGN(Edges outputs, scan(emitter, inputs));
  const Edge margins = emitter.Add(Concat{.axis = 0}, {zero, rest});
  for (size_t i = states; i < outputs.size(); ++i) {
    outputs[i] = emitter.Add(Pad{}, {outputs[i], margins, Edge::kNone, zero});
  }
  return outputs;
}

absl::Status LoadScan(NodeReader& node) {
  // In opset 8 each input has a batch axis first, and input 0 lists lengths.
  const bool batched = node.opset() < 9;
  const int count = node.input_count() - batched;
  const int64_t scanned = node.Int("num_scan_inputs");
  if (scanned < 1 || scanned > count) {
    return node.Invalid("scans ", scanned, " of its ", Count(std::max(count, 0), "input"));
  }
  const int states = count - static_cast<int>(scanned);
  const bool has_lengths = batched && node.has_input(0);
  Edges inputs = Joined({node.inputs().end() - count, node.inputs().end()}, node.captured());
  if (has_lengths) inputs.insert(inputs.begin() + count, node.input(0));
  FRIEZE_ASSIGN(const Graph body,
                BodyOf(node, "body", count, std::max(states, node.output_count())));
  FRIEZE_ASSIGN(const Walks in, WalksOf(node, "scan_input_axes",
                                        batched ? "directions" : "scan_input_directions", scanned));
  FRIEZE_ASSIGN(const Walks out, WalksOf(node, "scan_output_axes", "scan_output_directions",
                                         body.outputs().size() - states));

  const auto step = [&](Emitter& at, const Edges& edges) -> EdgesOr {
    return at.Inline(body, edges);
  };
  const auto scan = [&](Emitter& at, const Edges& edges) {
    return AddScan(at, edges, states, in, step);
  };
  const auto scan_one = [&](Emitter& at, const Edges& edges) {
    return has_lengths ? ScanStart(at, edges, states, count, scan) : scan(at, edges);
  };
  const std::vector<int64_t> zeros(count + (has_lengths ? 1 : 0));
  FRIEZE_ASSIGN(Edges outputs,
                batched ? AddScan(node, inputs, 0, {zeros, zeros}, scan_one) : scan(node, inputs));
  for (size_t i = 0; i < out.axes.size(); ++i) {
    Edge& stacked = outputs[states + i];
    if (out.backwards[i] != 0) stacked = node.Add(Reverse{}, {stacked, node.AddInts({0})});
    if (out.axes[i] != 0) stacked = MoveFirstAxis(node, stacked, out.axes[i]);
  }
  return node.Return(std::move(outputs));
}

absl::Status LoadSequenceMap(NodeReader& node) {
  const int count = node.output_count();
  FRIEZE_ASSIGN(const Graph body, BodyOf(node, "body", node.input_count(), count));
  const Edge length = node.Add(SequenceLength{}, {node.input(0)});
  LoopMaker loop(node);
  Edges mapped = loop.Pass(Edges(count, node.Add(MakeSequence{}, {length})));
  Edges arguments = loop.Pass(Joined(node.inputs(), node.captured()));
  for (int i = 0; i < node.input_count(); ++i) {
    arguments[i] = loop.Add(SequenceAt{.passes_tensors = true}, {arguments[i], loop.iteration()});
  }
  const Edges items = loop.Inline(body, arguments);
  const Edge grows = loop.AddConstant(ScalarTensor(false));
  for (int i = 0; i < count; ++i) {
    mapped[i] = loop.Add(SequenceWrite{}, {mapped[i], items[i], loop.iteration(), grows});
  }
  FRIEZE_ASSIGN(Edges outputs,
                loop.Finish(length, Edge::kNone, count, Joined({loop.True()}, mapped)));
  return node.Return(std::move(outputs));
}

}  // namespace

Entries ControlEntries() {
  return {{"If", LoadIf}, {"Loop", LoadLoop}, {"Scan", LoadScan}, {"SequenceMap", LoadSequenceMap}};
}

}  // namespace frieze::onnx
