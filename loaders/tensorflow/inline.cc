#include "loaders/tensorflow/inline.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include "core/memory.h"
#include "loaders/limits.h"
#include "loaders/tensorflow/called.h"
#include "loaders/tensorflow/node_def.h"
#include "loaders/tensorflow/output_names.h"

namespace frieze::tensorflow {
namespace {

constexpr std::string_view kInvalidCall = "_invalid_call";
constexpr std::string_view kUnsupportedCall = "_unsupported_call";

using Attributes = google::protobuf::RepeatedPtrField<NamedAttrValue>;
using Functions = absl::flat_hash_map<std::string_view, const FunctionDef*>;
using Names = absl::flat_hash_set<std::string>;

void AddPlaceholders(Attributes& attributes, std::vector<AttrValue*>& found) {
  for (NamedAttrValue& attribute : attributes) {
    AttrValue& value = *attribute.mutable_value();
    if (value.has_func()) {
      AddPlaceholders(*value.mutable_func()->mutable_attr(), found);
    } else if (value.has_list()) {
      for (NameAttrList& function : *value.mutable_list()->mutable_func()) {
        AddPlaceholders(*function.mutable_attr(), found);
      }
    } else if (value.value_case() == AttrValue::kPlaceholder) {
      found.push_back(&value);
    }
  }
}

// The prefix goes before each of these: the names of its nodes, and the edges.
int64_t NameCount(const FunctionDef& function) {
  int64_t count = function.signature().input_arg_size() + function.signature().output_arg_size() +
                  function.control_ret_size();
  for (const NodeDef& node : function.node_def()) count += 1 + node.input_size();
  return count;
}

// Turns the edges of one function into those of a graph.
class Speller {
 public:
  Speller(const FunctionDef& function, const Functions& functions, const CustomEntries& custom,
          std::string_view prefix)
      : functions_(functions), custom_(custom), prefix_(prefix) {
    for (const NodeDef& node : function.node_def()) op_types_[node.name()] = node.op();
  }

  // One that makes no sense keeps a colon, and so is an edge that no node makes.
  std::string operator()(std::string_view edge) const {
    if (edge.starts_with('^')) return Cat("^", prefix_, edge.substr(1));
    const size_t first = edge.find(':');
    const size_t last = edge.rfind(':');
    if (first == last) return Cat(prefix_, edge);
    const std::string_view node = edge.substr(0, first);
    const std::optional<int> start = Start(node, edge.substr(first + 1, last - first - 1));
    unsigned index = kMaxNodeEdges;
    std::from_chars(edge.data() + last + 1, edge.data() + edge.size(), index);
    if (!start || index >= kMaxNodeEdges) return Cat(prefix_, edge);
    return Cat(prefix_, node, ":", *start + static_cast<int>(index));
  }

 private:
  std::optional<int> Start(std::string_view node, std::string_view output) const {
    const auto op_type = op_types_.find(node);
    if (op_type == op_types_.end()) return std::nullopt;
    const auto called = functions_.find(op_type->second);
    if (called == functions_.end()) return StartInOp(op_type->second, output);
    const OpDef& signature = called->second->signature();
    for (int i = 0; i < signature.output_arg_size(); ++i) {
      if (signature.output_arg(i).name() == output) return i;
    }
    return std::nullopt;
  }

  std::optional<int> StartInOp(std::string_view op_type, std::string_view output) const {
    const CustomEntry* entry = FindCustom(custom_, op_type);
    if (entry == nullptr || entry->outputs.empty()) return FirstOutputNamed(op_type, output);
    const auto found = std::find(entry->outputs.begin(), entry->outputs.end(), output);
    if (found == entry->outputs.end()) return std::nullopt;
    return static_cast<int>(found - entry->outputs.begin());
  }

  const Functions& functions_;
  const CustomEntries& custom_;
  std::string_view prefix_;
  absl::flat_hash_map<std::string_view, std::string_view> op_types_;
};

bool IsList(const OpDef::ArgDef& argument) {
  return !argument.number_attr().empty() || !argument.type_list_attr().empty();
}

int64_t OwnSize(const FunctionDef& function) {
  return 1 + function.signature().input_arg_size() + function.node_def_size();
}

std::optional<NameAttrList> Callee(const NodeDef& node, const Functions& functions) {
  NameAttrList callee;
  if (functions.contains(node.op())) {
    callee.set_name(node.op());
    *callee.mutable_attr() = node.attr();
    return callee;
  }
  if (node.op() != "PartitionedCall" && node.op() != "StatefulPartitionedCall") return std::nullopt;
  const AttrValue* function = FindAttribute(node, "f");
  return function ? function->func() : callee;
}

// A call that is being inlined, and the one that it came from.
struct Caller {
  std::string function;
  int outer = -1;
};

absl::Status CheckCall(const std::vector<Caller>& callers, int caller, std::string_view function) {
  for (int depth = 1; caller >= 0; caller = callers[caller].outer) {
    if (callers[caller].function == function) {
      return NotSupported("function ", Quoted{function}, " calls itself");
    }
    FRIEZE_TRY(CheckNesting(++depth));
  }
  return absl::OkStatus();
}

// An instance whose names are new, even the bare prefix.
absl::StatusOr<Function> InstantiateApart(Library& library, const NameAttrList& callee,
                                          std::string& prefix, const Names& taken) {
  for (;; prefix.insert(prefix.size() - 1, "_")) {
    FRIEZE_ASSIGN(Function function, library.Instantiate(callee, prefix));
    const auto& nodes = function.graph.node();
    const auto clashes = [&](const NodeDef& node) { return taken.contains(node.name()); };
    if (!taken.contains(prefix) && std::none_of(nodes.begin(), nodes.end(), clashes)) {
      return function;
    }
  }
}

absl::Status Splice(Function function, const std::string& prefix, NodeDef& call, GraphDef& graph) {
  std::vector<std::string> arguments;
  std::vector<std::string> controls;
  for (const std::string& input : call.input()) {
    (input.starts_with('^') ? controls : arguments).push_back(input);
  }
  if (std::ssize(arguments) != function.argument_count) {
    return InvalidModel("passes ", Count(std::ssize(arguments), "argument"),
                        " to a function that takes ", function.argument_count);
  }

  // What reads nothing waits for this, and so is in the same branch or loop as the call.
  NodeDef& start = *graph.add_node();
  start.set_name(prefix);
  start.set_op("NoOp");
  for (const std::string& control : controls) start.add_input(control);
  for (int i = 0; i < function.graph.node_size(); ++i) {
    NodeDef& node = *graph.add_node();
    node = std::move(*function.graph.mutable_node(i));
    if (i < function.argument_count) {
      node.set_op("Identity");
      node.add_input(arguments[i]);
      for (const std::string& control : controls) node.add_input(control);
      start.add_input("^" + node.name());
    }
    if (node.input().empty()) node.add_input("^" + prefix);
    for (NamedAttrValue& attribute : *node.mutable_attr()) {
      if (attribute.key() == "frame_name") {
        attribute.mutable_value()->mutable_s()->insert(0, prefix);
      }
    }
  }

  call.set_op(function.results.empty() ? "NoOp" : "IdentityN");
  call.clear_input();
  for (const std::string& result : function.results) call.add_input(result);
  for (const std::string& control : function.controls) call.add_input("^" + control);
  call.add_input("^" + prefix);
  return absl::OkStatus();
}

void SetFault(NodeDef& call, const absl::Status& fault) {
  NamedAttrValue& note = *call.add_attr();
  note.set_key(Cat(CodeOf(fault) == ErrorCode::kUnsupported ? kUnsupportedCall : kInvalidCall));
  note.mutable_value()->set_s(Cat(MessageOf(fault)));
}

}  // namespace

Library::Library(const FunctionDefLibrary& functions, const CustomEntries& custom)
    : custom_(custom) {
  absl::flat_hash_map<std::string_view, std::vector<std::string_view>> users;
  for (const FunctionDef& function : functions.function()) {
    const std::string_view user = function.signature().name();
    functions_[user] = &function;
    for (const NodeDef& node : function.node_def()) {
      for (const std::string_view name : NamesUsed(node)) users[name].push_back(user);
    }
  }
  std::vector<std::string_view> found(asserting_.begin(), asserting_.end());
  for (size_t i = 0; i < found.size(); ++i) {
    for (const std::string_view user : users[found[i]]) {
      if (asserting_.insert(user).second) found.push_back(user);
    }
  }
}

bool Library::MayAssert(const NodeDef& node) const {
  if (functions_.empty()) return asserting_.contains(node.op());
  const std::vector<std::string_view> names = NamesUsed(node);
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view name) { return asserting_.contains(name); });
}

int64_t Library::InlinedSize(const FunctionDef& function, int depth) {
  if (sizes_.contains(&function) || depth > kMaxNesting) return sizes_[&function];
  int64_t count = sizes_[&function] = OwnSize(function);
  for (const NodeDef& node : function.node_def()) {
    const std::optional<NameAttrList> callee = Callee(node, functions_);
    const auto found = callee ? functions_.find(callee->name()) : functions_.end();
    if (found != functions_.end()) count += InlinedSize(*found->second, depth + 1);
  }
  return sizes_[&function] = std::min(count, kMaxNodes + 1);
}

absl::Status Library::Spend(size_t bytes) {
  constexpr size_t kMostGiB = 4;
  if (bytes > (kMostGiB << 30) - bytes_given_) {
    return NotSupported("the graph, with its functions inlined, is larger than the limit of ",
                        kMostGiB, " GiB");
  }
  bytes_given_ += bytes;
  return CheckFitsInMemory(bytes_given_);
}

absl::Status Library::FillIn(GraphDef& graph, const NameAttrList& call) {
  std::vector<AttrValue*> placeholders;
  for (NodeDef& node : *graph.mutable_node()) AddPlaceholders(*node.mutable_attr(), placeholders);
  if (placeholders.empty()) return absl::OkStatus();

  absl::flat_hash_map<std::string_view, std::pair<const AttrValue*, size_t>> given;  // With sizes.
  for (const NamedAttrValue& attribute : call.attr()) {
    given[attribute.key()] = {&attribute.value(), attribute.value().SpaceUsedLong()};
  }
  std::erase_if(placeholders,
                [&](const AttrValue* value) { return !given.contains(value->placeholder()); });
  size_t bytes = 0;
  for (const AttrValue* value : placeholders) bytes += given.at(value->placeholder()).second;
  FRIEZE_TRY(Spend(bytes));
  for (AttrValue* value : placeholders) *value = *given.at(value->placeholder()).first;
  return absl::OkStatus();
}

absl::StatusOr<Function> Library::Instantiate(const NameAttrList& function,
                                              std::string_view prefix) {
  const Quoted name = {function.name()};
  const auto found = functions_.find(function.name());
  if (found == functions_.end()) return InvalidModel("the graph has no function ", name);
  const FunctionDef& definition = *found->second;
  const auto& arguments = definition.signature().input_arg();
  const auto& results = definition.signature().output_arg();
  if (std::any_of(arguments.begin(), arguments.end(), IsList) ||
      std::any_of(results.begin(), results.end(), IsList)) {
    return NotSupported("function ", name, " takes or gives a list of tensors under one name");
  }
  FRIEZE_TRY(CheckNodeCount(nodes_given_ + InlinedSize(definition, 0)));
  nodes_given_ += OwnSize(definition);
  FRIEZE_TRY(Spend(definition.SpaceUsedLong() + NameCount(definition) * prefix.size()));

  const Speller spell(definition, functions_, custom_, prefix);
  Function instance;
  instance.argument_count = arguments.size();
  for (const OpDef::ArgDef& argument : arguments) {
    NodeDef& node = *instance.graph.add_node();
    node.set_name(Cat(prefix, argument.name()));
    node.set_op("Placeholder");
  }
  for (const NodeDef& original : definition.node_def()) {
    NodeDef& node = *instance.graph.add_node();
    node = original;
    node.set_name(Cat(prefix, original.name()));
    for (std::string& input : *node.mutable_input()) input = spell(input);
  }
  FRIEZE_TRY(FillIn(instance.graph, function));
  absl::flat_hash_map<std::string_view, std::string_view> edges;
  for (const auto& result : definition.ret()) edges[result.key()] = result.value();
  for (const OpDef::ArgDef& result : results) {
    const auto edge = edges.find(result.name());
    if (edge == edges.end() || edge->second.starts_with('^')) {
      return InvalidModel("function ", name, " does not give its result ", Quoted{result.name()});
    }
    instance.results.push_back(spell(edge->second));
  }
  for (const auto& control : definition.control_ret()) {
    instance.controls.push_back(Cat(prefix, control.value()));
  }
  return instance;
}

void Library::InlineCalls(GraphDef& graph) {
  Names taken;
  std::vector<Caller> callers;
  std::vector<int> caller_of(graph.node_size(), -1);
  for (int i = 0; i < graph.node_size(); ++i) {
    NodeDef& call = *graph.mutable_node(i);
    const std::optional<NameAttrList> callee = Callee(call, functions_);
    if (!callee || !CallFault(call).ok()) continue;
    const auto expand = [&]() -> absl::Status {
      FRIEZE_TRY(CheckCall(callers, caller_of[i], callee->name()));
      std::string prefix = call.name() + "/";
      FRIEZE_ASSIGN(Function function, InstantiateApart(*this, *callee, prefix, taken));
      return Splice(std::move(function), prefix, call, graph);
    };
    if (taken.empty()) {
      for (const NodeDef& node : graph.node()) taken.insert(node.name());
    }
    const int first_new = graph.node_size();
    if (const absl::Status fault = expand(); !fault.ok()) SetFault(call, fault);
    for (int j = first_new; j < graph.node_size(); ++j) taken.insert(graph.node(j).name());
    callers.push_back({callee->name(), caller_of[i]});
    caller_of.resize(graph.node_size(), static_cast<int>(callers.size()) - 1);
  }
}

absl::Status CallFault(const NodeDef& node) {
  if (const AttrValue* note = FindAttribute(node, kInvalidCall)) return InvalidModel(note->s());
  if (const AttrValue* note = FindAttribute(node, kUnsupportedCall)) return NotSupported(note->s());
  return absl::OkStatus();
}

}  // namespace frieze::tensorflow
