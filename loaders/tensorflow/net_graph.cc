#include "loaders/tensorflow/net_graph.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "core/tensors.h"
#include "loaders/limits.h"
#include "loaders/tensorflow/attributes.h"
#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/flow.h"
#include "loaders/tensorflow/node_def.h"
#include "ops/checks.h"
#include "ops/compose.h"
#include "ops/control.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"

namespace frieze::tensorflow {
namespace {

Edge AsScalar(Emitter& emitter, Edge x) { return emitter.Add(EnsureShape{.shape = {}}, {x}); }

// A scalar is true unless it is 0, and any other tensor unless it is empty.
Edge Truth(Emitter& emitter, Edge x) {
  Bodies bodies;
  for (const bool is_scalar : {true, false}) {
    const auto body = std::make_shared<Graph>();
    Emitter inner(*body, emitter.origin());
    const Edge input = body->AddInput("", {});
    const Edge number = is_scalar ? input : inner.Add(SizeOf{}, {input});
    body->AddOutput("", CastTo(DType::kBool, {&inner, number}));
    bodies.push_back(body);
  }
  const Wire rank = {&emitter, emitter.Add(SizeOf{}, {emitter.Add(ShapeOf{}, {x})})};
  return emitter.Add(If{}, {Equal(rank, 0), x}, 1, bodies)[0];
}

absl::Status LoadTaken(NodeReader& node, int way) {
  const Wire selector = {&node, node.input(0)};
  Wire taken = selector;
  if (node.op_type() != "_SwitchN") {
    if (way == 0) taken = ~selector;
  } else if (way == node.Int("num_outs") - 1) {
    taken = (selector < 0) | (selector >= way);
  } else {
    taken = Equal(selector, way);
  }
  const std::string why = Cat("its output ", way, " is needed, but it takes another");
  return node.Emit(Assert{}, {taken, node.AddConstant(ScalarTensor(why))}, 0);
}

// The outputs that are not wanted are only waited for.
Ends Keeping(const Ends& ends, const std::vector<bool>& wanted) {
  Ends kept = {.inputs = ends.inputs, .controls = ends.controls};
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) {
      kept.outputs.push_back(ends.outputs[i]);
    } else {
      kept.controls.push_back(ends.outputs[i].node);
    }
  }
  return kept;
}

template <class T>
std::vector<T> Those(const std::vector<T>& all, const std::vector<bool>& wanted) {
  std::vector<T> some;
  for (size_t i = 0; i < all.size(); ++i) {
    if (wanted[i]) some.push_back(all[i]);
  }
  return some;
}

// The opposite of Those, with the others absent.
Edges Spread(const Edges& some, const std::vector<bool>& wanted) {
  Edges all(wanted.size(), Edge::kNone);
  for (size_t i = 0, next = 0; i < all.size(); ++i) {
    if (wanted[i]) all[i] = some[next++];
  }
  return all;
}

// Translates one node that has bodies: those that were gathered for it, or else its functions.
class Owner {
 public:
  Owner(NodeReader& node, const Step& step, Context& context)
      : node_(node), step_(step), context_(context) {}

  absl::Status LoadIf(std::initializer_list<std::string_view> attributes) {
    if (!node_.has_input(0)) return node_.Invalid("has nothing to choose by");
    const Edges arguments(node_.inputs().begin() + 1, node_.inputs().end());
    FRIEZE_TRY(FindBodies(attributes, arguments.size()));
    if (bodies_.empty()) return node_.Invalid("has no branch");
    const std::vector<bool> wanted = UsedOutputs(bodies_[0].ends.outputs.size());
    std::vector<bool> read(arguments.size());
    for (Body& body : bodies_) {
      if (body.ends.outputs.size() != wanted.size()) {
        return node_.Invalid("has branches with ", wanted.size(), " and ",
                             Count(std::ssize(body.ends.outputs), "result"));
      }
      FRIEZE_TRY(MarkRead(body, wanted, read));
    }
    Bodies branches;
    for (const Body& body : bodies_) {
      FRIEZE_ASSIGN(Graph branch, Import(body, wanted, read));
      branches.push_back(std::make_shared<const Graph>(std::move(branch)));
    }
    Edges inputs = Those(arguments, read);
    inputs.insert(inputs.begin(), Selector());
    const int count = static_cast<int>(branches[0]->outputs().size());
    return node_.Return(Spread(node_.Add(If{}, inputs, count, branches), wanted));
  }

  absl::Status LoadWhile() {
    FRIEZE_TRY(FindBodies({"cond", "body"}, node_.inputs().size()));
    const size_t carried = bodies_[1].ends.outputs.size();
    if (bodies_[0].ends.outputs.size() != 1 ||
        (step_.role == Role::kOwn && carried != node_.inputs().size())) {
      return node_.Invalid("needs a condition with 1 result, and a body with one for each input");
    }
    // A variable is kept if it is used afterwards, or if anything that is kept reads it.
    std::vector<bool> read = UsedOutputs(carried);
    read.resize(node_.inputs().size());
    FRIEZE_TRY(MarkRead(bodies_[0], {true}, read));
    std::vector<bool> kept;
    do {
      kept.assign(read.begin(), read.begin() + static_cast<int>(carried));
      FRIEZE_TRY(MarkRead(bodies_[1], kept, read));
    } while (!std::equal(kept.begin(), kept.end(), read.begin()));
    FRIEZE_ASSIGN(const Graph test, Import(bodies_[0], {true}, read));
    FRIEZE_ASSIGN(const Graph step, Import(bodies_[1], kept, read));
    FRIEZE_ASSIGN(const Edges last, AddWhile(test, step, Those(node_.inputs(), read)));
    return node_.Return(Spread(last, kept));
  }

 private:
  // A Loop tests after each step, so the first test comes before it. Loops that lie in one
  // another's conditions thus double at each level.
  EdgesOr AddWhile(const Graph& test, const Graph& step, Edges inputs) {
    ForEachNode(test,
                [&](const Graph& /*owner*/, const Node& /*node*/) { ++context_.repeated_nodes; });
    FRIEZE_TRY(CheckNodeCount(context_.repeated_nodes));
    const auto goes_on = [&](Emitter& emitter, const Edges& values) {
      const Edge result = emitter.Inline(test, values)[0];
      return step_.role == Role::kOwn ? AsScalar(emitter, result) : result;
    };
    Graph body;
    Emitter emitter(body, node_.origin());
    body.AddInput("", {});
    Edges values;
    for (const Port& input : step.inputs()) values.push_back(body.AddInput(input.name, {}));
    const Edges next = emitter.Inline(step, values);
    std::copy(next.begin(), next.end(), values.begin());
    body.AddOutput("", goes_on(emitter, values));
    for (size_t i = 0; i < next.size(); ++i) body.AddOutput(step.outputs()[i].name, next[i]);
    body.Tidy();
    inputs.insert(inputs.begin(), {Edge::kNone, goes_on(node_, inputs)});
    return AddLoop(node_, static_cast<int>(next.size()), inputs, body);
  }

  Edge Selector() {
    const Edge x = node_.input(0);
    if (!IsOneOf(*step_.def, {"If", "StatelessIf"})) return x;
    const bool is_bool = node_.Type("Tcond", DType::kBool) == DType::kBool;
    return is_bool ? AsScalar(node_, x) : Truth(node_, x);
  }

  std::vector<bool> UsedOutputs(size_t count) const {
    std::vector<bool> used(count);
    for (int i = 0; i < std::ssize(used); ++i) used[i] = node_.uses_output(i);
    return used;
  }

  absl::Status MarkRead(const Body& body, const std::vector<bool>& wanted,
                        std::vector<bool>& read) const {
    FRIEZE_ASSIGN(const std::vector<bool> own,
                  InputsRead(NetGraph(body.net, context_), Keeping(body.ends, wanted)));
    for (size_t i = 0; i < own.size(); ++i) read[i] = read[i] || own[i];
    return absl::OkStatus();
  }

  absl::StatusOr<Graph> Import(const Body& body, const std::vector<bool>& wanted,
                               const std::vector<bool>& read) const {
    Ends ends = Keeping(body.ends, wanted);
    ends.inputs = Those(ends.inputs, read);
    const auto& open = context_.open;
    if (!body.function.empty() && std::count(open.begin(), open.end(), body.function) > 0) {
      return node_.Lacks("function ", Quoted{body.function}, " calls itself");
    }
    FRIEZE_TRY(CheckNesting(open.size() + 1));
    context_.open.push_back(body.function);
    absl::StatusOr<Graph> graph = ImportBody(NetGraph(body.net, context_), ends);
    context_.open.pop_back();
    return graph;
  }

  absl::Status FindBodies(std::initializer_list<std::string_view> attributes, size_t input_count) {
    for (const auto& body : step_.bodies) bodies_.push_back(*body);
    if (step_.role == Role::kOwn) {
      for (const std::string_view name : attributes) {
        const AttrValue* value = FindAttribute(*step_.def, name);
        if (value == nullptr) return node_.Invalid("lacks the attribute ", Quoted{name});
        if (!value->has_list()) FRIEZE_TRY(AddFunction(value->func(), input_count));
        for (const NameAttrList& function : value->list().func()) {
          FRIEZE_TRY(AddFunction(function, input_count));
        }
      }
      if (attributes.size() > 1 && bodies_.size() != attributes.size()) {
        return node_.Invalid("has a list where it needs one function");
      }
    }
    for (Body& body : bodies_) {
      body.ends.inputs.resize(input_count);
      if (!body.net.HasFlow()) continue;
      FRIEZE_ASSIGN(body.net, Gathered(std::move(body.net), body.ends, context_));
    }
    return absl::OkStatus();
  }

  absl::Status AddFunction(const NameAttrList& callee, size_t input_count) {
    const Quoted name = {callee.name()};
    FRIEZE_ASSIGN(Function instance, context_.library.Instantiate(callee, step_.def->name() + "/"));
    Function& function = functions_.emplace_back(std::move(instance));
    if (function.argument_count != input_count) {
      return node_.Invalid("has ", Count(static_cast<int64_t>(input_count), "argument"),
                           ", but function ", name, " takes ", function.argument_count);
    }
    context_.library.InlineCalls(function.graph);
    Body& body = bodies_.emplace_back();
    body.function = callee.name();
    NetNames names;
    FRIEZE_TRY(WireNet(function.graph, context_.library, body.net, names));
    for (int i = 0; i < std::ssize(body.net.wiring); ++i) {
      if (i < function.argument_count) {
        body.ends.inputs.push_back({i});
      } else if (std::exchange(body.net.wiring[i].is_input, false)) {
        body.net.wiring[i].fault = InvalidModel("cannot be fed, as it is inside a function");
      }
    }
    const auto find = [&](const std::string& edge) -> absl::StatusOr<Source> {
      if (const std::optional<Source> source = names.Find(edge)) return *source;
      return InvalidModel("function ", name, " gives ", Quoted{edge}, ", which no node makes");
    };
    for (const std::string& result : function.results) {
      FRIEZE_ASSIGN(body.ends.outputs.emplace_back(), find(result));
    }
    for (const std::string& control : function.controls) {
      FRIEZE_ASSIGN(const Source source, find(control));
      body.ends.controls.push_back(source.node);
    }
    return absl::OkStatus();
  }

  NodeReader& node_;
  const Step& step_;
  Context& context_;
  std::deque<Function> functions_;  // The bodies borrow from these.
  std::vector<Body> bodies_;
};

absl::Status Load(NodeReader& node, const Step& step, Context& context) {
  switch (step.role) {
    case Role::kPass:
      // An edge of its own keeps the tensor's name in reports.
      if (node.input_count() == 1 && node.has_input(0)) return node.Emit(Identity{});
      return node.Return(node.inputs());
    case Role::kEach:
      return node.Return(Edges(node.output_count(), node.input(0)));
    case Role::kNumber:
      return node.Return(node.AddConstant(ScalarTensor(int32_t{step.number})));
    case Role::kTaken:
      return LoadTaken(node, step.number);
    case Role::kIf:
      return Owner(node, step, context).LoadIf({});
    case Role::kWhile:
      return Owner(node, step, context).LoadWhile();
    case Role::kOwn:
      break;
  }
  if (IsOneOf(*step.def, {"If", "StatelessIf"})) {
    return Owner(node, step, context).LoadIf({"then_branch", "else_branch"});
  }
  if (IsOneOf(*step.def, {"Case", "StatelessCase"})) {
    return Owner(node, step, context).LoadIf({"branches"});
  }
  if (IsOneOf(*step.def, {"While", "StatelessWhile"}))
    return Owner(node, step, context).LoadWhile();
  if (const CustomEntry* custom = FindCustom(context.library.custom(), step.def->op())) {
    FRIEZE_ASSIGN(CustomAttributes attributes, AllAttributes(*step.def, context.file));
    return custom->Load(node, std::move(attributes), 1);
  }
  const Loader* load = FindLoader(step.def->op());
  return load ? (*load)(node) : node.Lacks();
}

}  // namespace

EdgesOr NetGraph::Translate(int node, NodeSite site) const {
  const Step& step = net_.steps[node];
  NodeReader reader(std::move(site), *step.def, context_.file);
  const absl::Status status = Load(reader, step, context_);
  // An Unsupported node would be pruned, and the Assert that it stands for with it.
  if (!status.ok() && net_.wiring[node].is_root) return Prefixed(status, OriginOf(node), ": ");
  return reader.Finish(status);
}

absl::StatusOr<Net> Gathered(Net net, const Ends& ends, Context& context) {
  Reach reach = {.fed = {ends.inputs.begin(), ends.inputs.end()}, .needs = ends.outputs};
  for (const int control : ends.controls) reach.needs.push_back({control, kControl});
  for (const auto gather : {GatherLoops, GatherBranches}) {
    FRIEZE_ASSIGN(reach.order, NodesReached(NetGraph(net, context), ends));
    FRIEZE_TRY(gather(net, reach));
  }
  return net;
}

}  // namespace frieze::tensorflow
