// A tensor is alive only if its guards hold. Each output of a Switch adds a guard, and a node has
// those of all that it reads or waits for. A Merge closes a fork if it has an input for each of the
// fork's ways, and keeps the guards that they share.

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>

#include "loaders/limits.h"
#include "loaders/tensorflow/flow.h"
#include "loaders/tensorflow/node_def.h"

namespace frieze::tensorflow {
namespace {

// What several Switches have in common if they always go the same way.
struct Fork {
  Source selector;
  int ways = 2;
  bool by_index = false;

  auto operator<=>(const Fork&) const = default;
};

struct Guard {
  int fork = 0;  // Named by the first of its Switches.
  int way = 0;   // The output of the Switch.

  auto operator<=>(const Guard&) const = default;
};

using Guards = std::vector<Guard>;  // Sorted.

Guards Union(const Guards& a, const Guards& b) {
  Guards all;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(all));
  return all;
}

// Nothing unless exactly one of the guards is of that fork.
std::optional<int> WayOf(const Guards& guards, int fork) {
  const auto of_fork = [&](Guard guard) { return guard.fork == fork; };
  if (std::count_if(guards.begin(), guards.end(), of_fork) != 1) return std::nullopt;
  return std::find_if(guards.begin(), guards.end(), of_fork)->way;
}

class Branches {
 public:
  Branches(Net& net, const Reach& reach)
      : net_(net), reach_(reach), marks_(net.steps.size()), groups_(net.steps.size()) {
    std::iota(groups_.begin(), groups_.end(), 0);
  }

  absl::Status Gather() {
    for (const int node : reach_.order) {
      if (const absl::Status status = Mark(node); !status.ok()) {
        return Prefixed(status, net_.OriginOf(node), ": ");
      }
    }
    for (const Source need : reach_.needs) {
      const Guards guards = GuardsOf(need);
      if (!guards.empty() && LeadsToMerge(need)) {
        return InvalidInput(net_.OriginOf(need.node),
                            " is inside a branch, so it can be neither fed nor fetched");
      }
      unclosed_ = Union(unclosed_, guards);
    }
    for (const auto& [key, merges] : GroupMerges()) Replace(merges);
    for (const Source need : reach_.needs) {
      for (const Guard guard : GuardsOf(need)) {
        const int check =
            net_.Add({.def = net_.steps[guard.fork].def, .role = Role::kTaken, .number = guard.way},
                     {.inputs = {forks_.at(guard.fork).selector}, .is_root = true});
        net_.wiring[need.node].controls.push_back(check);
      }
    }
    return absl::OkStatus();
  }

 private:
  struct Marks {
    Guards guards;
    int opens = -1;             // The fork of a Switch.
    int closes = -1;            // The fork of a Merge.
    bool follows_root = false;  // Whether an Assert lies behind it.
    bool is_shared = false;     // Whether it costs nothing to repeat it in several branches.
    bool index_is_read = false;
  };

  Guards GuardsOf(Source need) const {
    if (reach_.IsFed(need)) return {};
    const Marks& marks = marks_[need.node];
    if (marks.opens < 0 || need.output == kControl) return marks.guards;
    return Union(marks.guards, {{marks.opens, need.output}});
  }

  // The unclosed guards are asserted, so what has no others may run outside any branch.
  bool IsInside(Source need) const {
    const Guards guards = GuardsOf(need);
    return !std::includes(unclosed_.begin(), unclosed_.end(), guards.begin(), guards.end());
  }

  bool IsCopy(int node) const {
    const Role role = net_.steps[node].role;
    return (role == Role::kPass || role == Role::kEach || net_.Is(node, {"Identity"})) &&
           net_.wiring[node].inputs.size() == 1;
  }

  absl::Status Open(int node) {
    if (net_.wiring[node].inputs.size() != 2) return InvalidModel("needs 2 inputs");
    Fork fork = {net_.wiring[node].inputs[1]};
    while (!reach_.IsFed(fork.selector) && IsCopy(fork.selector.node)) {
      fork.selector = net_.wiring[fork.selector.node].inputs[0];
    }
    if (net_.Is(node, {"_SwitchN"})) {
      const AttrValue* ways = FindAttribute(*net_.steps[node].def, "num_outs");
      if (ways == nullptr || ways->i() < 1 || ways->i() > kMaxNodeEdges) {
        return InvalidModel("needs an attribute \"num_outs\" from 1 to ", kMaxNodeEdges);
      }
      fork.ways = static_cast<int>(ways->i());
      fork.by_index = true;
    }
    marks_[node].opens = first_switches_.try_emplace(fork, node).first->second;
    forks_[marks_[node].opens] = fork;
    return absl::OkStatus();
  }

  void Close(int merge) {
    Marks& marks = marks_[merge];
    std::vector<Guards> inputs;
    for (const Source input : net_.wiring[merge].inputs) inputs.push_back(GuardsOf(input));
    for (const Guard guard : inputs[0]) {
      std::set<int> ways;
      bool is_shared = true;
      for (const Guards& other : inputs) {
        if (const std::optional<int> way = WayOf(other, guard.fork)) ways.insert(*way);
        is_shared &= std::binary_search(other.begin(), other.end(), guard);
      }
      if (is_shared) marks.guards.push_back(guard);
      const int count = forks_.at(guard.fork).ways;
      if (std::ssize(inputs) == count && std::ssize(ways) == count && *ways.rbegin() < count) {
        marks.closes = guard.fork;
      }
    }
    // Its entry refuses it, and must do so even if all that matters is an Assert behind it.
    if (marks.closes < 0) net_.wiring[merge].is_root = marks.follows_root;
  }

  absl::Status Mark(int node) {
    Marks& marks = marks_[node];
    const bool chooses = net_.IsMerge(node) && net_.wiring[node].inputs.size() > 1;
    marks.follows_root = net_.wiring[node].is_root;
    for (const Source need : net_.Needs(node)) {
      if (reach_.IsFed(need)) continue;
      marks.follows_root |= marks_[need.node].follows_root;
      marks_[need.node].index_is_read |= need.output == 1;
      if (!chooses) marks.guards = Union(marks.guards, GuardsOf(need));
    }
    FRIEZE_TRY(CheckNesting(marks.guards.size()));
    if (chooses) Close(node);
    return net_.IsSwitch(node) ? Open(node) : absl::OkStatus();
  }

  // Whether a branch's Merge reads it, at any distance, in all of the net.
  bool LeadsToMerge(Source tensor) const {
    std::vector<Source> pending;
    for (int node = 0; node < std::ssize(net_.steps); ++node) {
      const Wiring& wires = net_.wiring[node];
      if (!net_.IsMerge(node) || wires.inputs.size() < 2) continue;
      pending.insert(pending.end(), wires.inputs.begin(), wires.inputs.end());
    }
    std::vector<bool> seen(net_.steps.size());
    while (!pending.empty()) {
      const Source source = pending.back();
      pending.pop_back();
      if (source == tensor) return true;
      if (seen[source.node]) continue;
      seen[source.node] = true;
      const std::vector<Source>& inputs = net_.wiring[source.node].inputs;
      pending.insert(pending.end(), inputs.begin(), inputs.end());
    }
    return false;
  }

  int GroupOf(int node) {
    while (groups_[node] != node) node = groups_[node] = groups_[groups_[node]];
    return node;
  }

  // The outermost Merges. Two of one fork are together only if their branches share some work,
  // because otherwise one may well depend on the other.
  std::map<std::pair<int, int>, std::vector<int>> GroupMerges() {
    std::vector<int> merges;
    for (const int node : reach_.order) {
      Marks& marks = marks_[node];
      marks.is_shared = net_.IsSwitch(node) || IsCopy(node) || net_.Is(node, {"Const", "NoOp"});
      for (const Source need : net_.Needs(node)) {
        if (!IsInside(need) || marks_[need.node].is_shared) continue;
        marks.is_shared = false;
        const int group = GroupOf(need.node);
        groups_[GroupOf(node)] = group;
      }
      if (marks.closes >= 0 && !IsInside({node, kControl})) merges.push_back(node);
    }
    for (const Source need : reach_.needs) marks_[need.node].index_is_read |= need.output == 1;
    std::map<std::pair<int, int>, std::vector<int>> groups;
    for (const int merge : merges) groups[{GroupOf(merge), marks_[merge].closes}].push_back(merge);
    return groups;
  }

  // Its outputs are the value of each Merge, and then each index that is read.
  void AddBranch(Extractor& extractor, const std::vector<int>& merges, Guard guard) const {
    std::vector<Source> needs;
    std::vector<Step> indices;
    for (const int merge : merges) {
      const std::vector<Source> own = net_.Needs(merge);
      for (int i = 0; i < std::ssize(own); ++i) {
        if (WayOf(GuardsOf(own[i]), guard.fork).value_or(guard.way) != guard.way) continue;
        needs.push_back(own[i]);
        if (own[i].output == kControl || !marks_[merge].index_is_read) continue;
        indices.push_back({.def = net_.steps[merge].def, .role = Role::kNumber, .number = i});
      }
    }
    extractor.AddBody(
        needs, [&](Source need) { return IsInside(need); },
        [&](int node) { return marks_[node].opens == guard.fork; });
    Body& body = extractor.last_body();
    for (const Step& index : indices) body.ends.outputs.push_back({body.net.Add(index, {})});
  }

  void Replace(const std::vector<int>& merges) {
    const int closed = marks_[merges[0]].closes;
    const Fork& fork = forks_.at(closed);
    Extractor extractor(net_);
    for (int i = 0; i < fork.ways; ++i) {
      // A Switch has false first, and an If has true.
      AddBranch(extractor, merges, {closed, fork.by_index ? i : 1 - i});
    }
    auto [owner, wires] = extractor.Owner(net_.steps[merges[0]].def, Role::kIf);
    wires.inputs.insert(wires.inputs.begin(), fork.selector);
    const int branch = net_.Add(std::move(owner), std::move(wires));
    int next_index = static_cast<int>(merges.size());
    for (int i = 0; i < std::ssize(merges); ++i) {
      std::vector<Source> values = {{branch, i}};
      if (marks_[merges[i]].index_is_read) values.push_back({branch, next_index++});
      net_.Forward(merges[i], values);
    }
  }

  Net& net_;
  const Reach& reach_;
  std::vector<Marks> marks_;
  std::vector<int> groups_;  // A union-find forest.
  std::map<Fork, int> first_switches_;
  std::map<int, Fork> forks_;
  Guards unclosed_;
};

}  // namespace

absl::Status GatherBranches(Net& net, const Reach& reach) { return Branches(net, reach).Gather(); }

}  // namespace frieze::tensorflow
