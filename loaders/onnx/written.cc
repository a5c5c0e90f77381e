#include <numeric>
#include <set>

#include "core/dtypes.h"
#include "core/tensors.h"
#include "frieze/onnx.pb.h"
#include "loaders/onnx/encode.h"
#include "loaders/onnx/tensor_proto.h"
#include "loaders/onnx/writer.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/epilogue.h"
#include "ops/expand.h"
#include "ops/generate.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/select.h"
#include "ops/shape_of.h"
#include "ops/slice.h"
#include "ops/top_k.h"
#include "ops/transpose.h"
#include "ops/unary.h"

namespace frieze::onnx {
namespace {

constexpr int kOpset = 18, kIrVersion = 8;

// The functions that are one op of ONNX's.
const char* OpType(UnaryFn fn) {
  using enum UnaryFn;
  static const std::map<UnaryFn, const char*> kTypes = {
      {kAbs, "Abs"}, {kNeg, "Neg"},   {kSign, "Sign"},       {kRelu, "Relu"},   {kSqrt, "Sqrt"},
      {kExp, "Exp"}, {kLog, "Log"},   {kSin, "Sin"},         {kCos, "Cos"},     {kTanh, "Tanh"},
      {kErf, "Erf"}, {kCeil, "Ceil"}, {kSigmoid, "Sigmoid"}, {kFloor, "Floor"}, {kIsNan, "IsNaN"}};
  return kTypes.contains(fn) ? kTypes.at(fn) : nullptr;
}

const char* OpType(BinaryFn fn, DType dtype) {
  using enum BinaryFn;
  if (dtype == DType::kBool && (fn == kAnd || fn == kOr)) return fn == kAnd ? "And" : "Or";
  static const std::map<BinaryFn, const char*> kTypes = {{kAdd, "Add"},
                                                         {kSub, "Sub"},
                                                         {kMul, "Mul"},
                                                         {kDiv, "Div"},
                                                         {kPow, "Pow"},
                                                         {kMax, "Max"},
                                                         {kMin, "Min"},
                                                         {kEqual, "Equal"},
                                                         {kLess, "Less"},
                                                         {kGreater, "Greater"},
                                                         {kLessEqual, "LessOrEqual"},
                                                         {kGreaterEqual, "GreaterOrEqual"}};
  return kTypes.contains(fn) && dtype != DType::kString ? kTypes.at(fn) : nullptr;
}

class Writer {
 public:
  Writer(const Graph& graph, const std::vector<Declared>& types, GraphProto& proto)
      : graph_(graph), types_(types), proto_(proto), names_(graph.edge_count()) {}

  absl::Status Write(const Face& face) {
    NameEdges(face);
    for (const Port& input : face.inputs) {
      FRIEZE_TRY(EncodePort(input, *proto_.add_input()));
      const auto stored = face.weights.find(input.name);
      if (stored == face.weights.end()) continue;
      FRIEZE_TRY(EncodeTensor(input.name, stored->second, *proto_.add_initializer()));
    }
    for (const Node& node : graph_.nodes()) FRIEZE_TRY(Write(node));
    for (const Port& output : face.outputs) {
      FRIEZE_TRY(EncodePort(output, *proto_.add_output()));
      if (names_[Index(output.edge)] == output.name) continue;
      Add("Identity", {names_[Index(output.edge)]});
      last().set_output(0, output.name);
    }
    return absl::OkStatus();
  }

 private:
  using Name = std::string;
  using Attributes = std::vector<std::pair<const char*, int64_t>>;

  void NameEdges(const Face& face) {
    for (const Port& input : face.inputs) taken_.insert(names_[Index(input.edge)] = input.name);
    for (const Port& output : face.outputs) {
      taken_.insert(output.name);
      // A weight keeps its own name, by which it can be unfrozen.
      Name& name = names_[Index(output.edge)];
      if (name.empty() &&
          (!graph_.weight(output.edge) || graph_.name(output.edge) == output.name)) {
        name = output.name;
      }
    }
    for (const bool is_named : {true, false}) {
      for (const Node& node : graph_.nodes()) {
        for (const Edge output : node.outputs) {
          if (!names_[Index(output)].empty() || graph_.name(output).empty() == is_named) continue;
          names_[Index(output)] = Fresh(is_named ? graph_.name(output) : node.origin->name);
        }
      }
    }
  }

  Name Fresh(const Name& wish) {
    Name name = wish;
    while (name.empty() || !taken_.insert(name).second) name = Cat(wish, "/", ++suffix_);
    return name;
  }

  absl::Status Write(const Node& node) {
    if (const Constant* constant = node.op.As<Constant>()) {
      return EncodeTensor(names_[Index(node.outputs[0])], constant->weight,
                          *proto_.add_initializer());
    }
    node_ = &node;
    if (!WriteAny<Unary, Binary, Select, Cast, MatMul, Reduce, ArgReduce, TopK, Identity, Reshape,
                  Unsqueeze, Transpose, Expand, FillLike, ShapeOf, SizeOf, Slice>(node.op)) {
      return NotSupported(*node.origin, " cannot be written to an ONNX file");
    }
    last().clear_output();
    for (const Edge output : node.outputs) last().add_output(names_[Index(output)]);
    return absl::OkStatus();
  }

  template <class... Ops>
  bool WriteAny(const Op& op) {
    return ((op.As<Ops>() && Write(*op.As<Ops>())) || ...);
  }

  // ---- Each of these adds nodes, of which the last gives the op's outputs; or else returns false.

  bool Write(const Unary& op) {
    if (op.fn == UnaryFn::kSquare) return Finish("Mul", {in(0), in(0)});
    if (op.fn == UnaryFn::kNot && dtype(0) == DType::kBool) return Finish("Not", {in(0)});
    return Finish(OpType(op.fn), {in(0)});
  }

  bool Write(const Binary& op) {
    if (op.fn != BinaryFn::kNotEqual) return Finish(OpType(op.fn, dtype(0)), {in(0), in(1)});
    return dtype(0) != DType::kString && Finish("Not", {Add("Equal", {in(0), in(1)})});
  }

  bool Write(const Select& /*op*/) { return Finish("Where", {in(0), in(1), in(2)}); }

  bool Write(const Cast& op) {
    return !IsNarrow(op.to) && Finish("Cast", {in(0)}, {{"to", EncodeType(op.to)}});
  }

  bool Write(const MatMul& op) {
    if (!rank(0) || !rank(1) || node_->inputs.size() > kScaleInput) return false;
    const auto operand = [&](int i, bool transposed) {
      if (!transposed || *rank(i) < 2) return in(i);
      std::vector<int64_t> order(*rank(i));
      std::iota(order.begin(), order.end(), 0);
      std::swap(order.rbegin()[0], order.rbegin()[1]);
      return Reordered(in(i), order);
    };
    const Name product = Add("MatMul", {operand(0, op.transpose_a), operand(1, op.transpose_b)});
    return !has(kBiasInput) || Finish("Add", {product, in(kBiasInput)});
  }

  bool Write(const Reduce& op) {
    constexpr const char* kTypes[] = {"ReduceMax",  "ReduceMin", "ReduceSum", "ReduceProd",
                                      "ReduceMean", "ReduceSum", "ReduceSum"};
    // Of bools, it counts those that are true, or those that are not.
    const bool counts = dtype(0) == DType::kBool;
    const bool is_all = counts && (op.reducer == Reducer::kAll || op.reducer == Reducer::kMin);
    const Name x = counts ? Converted(is_all ? Add("Not", {in(0)}) : in(0), DType::kInt64) : in(0);
    const Name y =
        Add(counts ? "ReduceSum" : kTypes[static_cast<int>(op.reducer)], {x, has(1) ? List(1) : ""},
            {{"keepdims", op.keep_dims}, {"noop_with_empty_axes", !op.empty_means_all}});
    return !counts || Finish(is_all ? "Equal" : "Greater", {y, Stored(ScalarTensor<int64_t>(0))});
  }

  bool Write(const ArgReduce& op) {
    const std::optional<std::vector<int64_t>> axis = ints(1);
    if (!axis) return false;
    const Name y = Add(op.extreme == Extreme::kLargest ? "ArgMax" : "ArgMin", {in(0)},
                       {{"axis", axis->at(0)},
                        {"keepdims", op.keep_dims},
                        {"select_last_index", op.tie == Tie::kLast}});
    return FinishAs(op.output_dtype, y);
  }

  bool Write(const TopK& op) {
    return op.index_dtype == DType::kInt64 &&
           Finish("TopK", {in(0), List(1)},
                  {{"axis", op.axis}, {"largest", op.extreme == Extreme::kLargest}});
  }

  bool Write(const Identity& /*op*/) { return Finish("Identity", {in(0)}); }

  bool Write(const Reshape& op) {
    return Finish("Reshape", {in(0), List(1)}, {{"allowzero", !op.zero_copies}});
  }

  bool Write(const Unsqueeze& /*op*/) { return Finish("Unsqueeze", {in(0), List(1)}); }

  bool Write(const Transpose& op) {
    const std::optional<std::vector<int64_t>> order = has(1) ? ints(1) : op.order;
    if (order && rank(0)) Reordered(in(0), FullOrder(*order, *rank(0)));
    return order && rank(0);
  }

  bool Write(const Expand& /*op*/) { return Finish("Expand", {in(0), List(1)}); }

  bool Write(const FillLike& op) {
    const Name value = Stored(ScalarTensor<int64_t>(op.ones));
    return Finish("Expand", {Converted(value, op.dtype.value_or(dtype(0))), Add("Shape", {in(0)})});
  }

  bool Write(const ShapeOf& op) {
    return FinishAs(op.dtype, Add("Shape", {in(0)}, {{"start", op.start}, {"end", op.end}}));
  }

  bool Write(const SizeOf& op) { return FinishAs(op.dtype, Add("Size", {in(0)})); }

  bool Write(const Slice& op) {
    return !op.by_size &&
           Finish("Slice", {in(0), List(1), List(2), has(3) ? List(3) : "", has(4) ? List(4) : ""});
  }

  // ---- The inputs of the node in hand.

  bool has(size_t i) const { return i < node_->inputs.size() && node_->inputs[i] != Edge::kNone; }
  Name in(int i) const { return names_[Index(node_->inputs[i])]; }
  DType dtype(int i) const {
    return types_[Index(node_->inputs[i])].dtype.value_or(DType::kString);
  }

  std::optional<size_t> rank(int i) const {
    const auto& shape = types_[Index(node_->inputs[i])].shape;
    return shape ? std::optional(shape->size()) : std::nullopt;
  }

  std::optional<std::vector<int64_t>> ints(int i) const {
    const Weight* weight = has(i) ? graph_.weight(node_->inputs[i]) : nullptr;
    if (!weight || !weight->resident()) return std::nullopt;
    return ToInts(*weight->resident()).value_or(std::vector<int64_t>());
  }

  // As an int64 vector, which is the only form in which ONNX takes axes and sizes.
  Name List(int i) {
    const Name wide = dtype(i) == DType::kInt64 ? in(i) : Converted(in(i), DType::kInt64);
    return rank(i) == 1 ? wide : Add("Reshape", {wide, Stored(VectorTensor<int64_t>({-1}))});
  }

  // ---- ONNX's nodes.

  NodeProto& last() { return *proto_.mutable_node()->rbegin(); }

  Name Add(const char* op_type, std::vector<Name> inputs, const Attributes& attributes = {}) {
    NodeProto& node = *proto_.add_node();
    node.set_op_type(op_type);
    node.set_name(Fresh(Cat(node_ ? node_->origin->name : "", "/", op_type)));
    while (inputs.back().empty()) inputs.pop_back();
    for (const Name& input : inputs) node.add_input(input);
    node.add_output(node.name());
    for (const auto& [key, value] : attributes) AddAttribute(key, AttributeProto::INT).set_i(value);
    return node.name();
  }

  AttributeProto& AddAttribute(const char* key, AttributeProto::AttributeType type) {
    AttributeProto& attribute = *last().add_attribute();
    attribute.set_name(key);
    attribute.set_type(type);
    return attribute;
  }

  bool Finish(const char* op_type, std::vector<Name> inputs, const Attributes& attributes = {}) {
    if (op_type) Add(op_type, std::move(inputs), attributes);
    return op_type != nullptr;
  }

  bool FinishAs(DType dtype, const Name& int64s) {
    if (dtype != DType::kInt64) Converted(int64s, dtype);
    return true;
  }

  Name Converted(const Name& x, DType dtype) {
    return Add("Cast", {x}, {{"to", EncodeType(dtype)}});
  }

  Name Reordered(const Name& x, const std::vector<int64_t>& order) {
    Name y = Add(order.empty() ? "Identity" : "Transpose", {x});
    if (order.empty()) return y;
    AddAttribute("perm", AttributeProto::INTS).mutable_ints()->Add(order.begin(), order.end());
    return y;
  }

  Name Stored(Tensor tensor) {
    Name name = Fresh(Cat(node_->origin->name, "/constant"));
    EncodeTensor(name, Weight(std::move(tensor)), *proto_.add_initializer()).IgnoreError();
    return name;
  }

  const Graph& graph_;
  const std::vector<Declared>& types_;
  GraphProto& proto_;
  std::vector<Name> names_;  // By edge.
  std::set<Name> taken_;
  int64_t suffix_ = 0;
  const Node* node_ = nullptr;
};

}  // namespace

absl::StatusOr<std::string> Written(const Graph& graph, const std::vector<Declared>& types,
                                    const Face& face) {
  ModelProto model;
  model.set_ir_version(kIrVersion);
  model.set_producer_name("frieze");
  model.add_opset_import()->set_version(kOpset);
  model.mutable_graph()->set_name("graph");
  FRIEZE_TRY(Writer(graph, types, *model.mutable_graph()).Write(face));
  return Serialized(model);
}

}  // namespace frieze::onnx
