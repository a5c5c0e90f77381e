#include "passes/rows.h"

#include <algorithm>
#include <functional>
#include <set>

#include "inference/analysis.h"
#include "inference/builder.h"
#include "inference/polynomial.h"
#include "passes/lower.h"

namespace frieze {
namespace {

// How a tensor depends on the batch, of N rows.
struct Role {
  enum Kind : uint8_t {
    kShared,  // Not at all.
    kCounts,  // On N, as shape arithmetic does, but on no element of any row.
    kRows,    // One axis, and no other, counts [outer, N, inner]. Each row has its own slice of it.
  };

  Kind kind = kShared;
  int axis = 0;
  Dim outer = 1;
};

// Gives the first axes of all inputs one name.
absl::Status NameTheBatch(Graph& graph) {
  if (graph.inputs().empty()) return NotSupported("the model has no input");
  std::set<std::string> names;
  for (const Port& input : graph.inputs()) {
    const auto& shape = input.type.shape;
    if (input.type.kind.value_or(ValueKind::kTensor) != ValueKind::kTensor || !shape ||
        shape->empty() || shape->front().value) {
      return NotSupported("input ", Quoted{input.name}, " has no open first size");
    }
    names.insert(shape->front().symbol);
  }
  for (int i = 0; i < std::ssize(graph.inputs()); ++i) {
    std::vector<DeclaredSize>& shape = *graph.input_type(i).shape;
    for (DeclaredSize& size : shape) {
      if (&size == shape.data() || (!size.symbol.empty() && names.contains(size.symbol))) {
        size.symbol = "rows of the batch";
      }
    }
  }
  return absl::OkStatus();
}

class Proof {
 public:
  Proof(Graph& graph, Analysis& analysis)
      : graph_(graph),
        analysis_(analysis),
        batch_(analysis.facts().declared(graph.inputs()[0].edge, 0)),
        roles_(graph.edge_count()) {}

  absl::Status Make() {
    for (const Port& input : graph_.inputs()) {
      role(input.edge) = {Role::kRows};
      if (!IsFirstAxisTheBatch(input.edge)) {
        return NotSupported("the model ties the first size of ", Quoted{input.name}, " down");
      }
    }
    for (const Node& node : graph_.nodes()) {
      if (node.traits.random) return NotSupported(*node.origin, " is random");
      if (!Follow(node)) return NotSupported(*node.origin, " may let rows affect one another");
    }
    for (const Port& output : graph_.outputs()) {
      if (role(output.edge).kind == Role::kRows && IsFirstAxisTheBatch(output.edge)) continue;
      return NotSupported("output ", Quoted{output.name}, " does not have a row for each row");
    }
    return absl::OkStatus();
  }

 private:
  Role& role(Edge edge) { return roles_[Index(edge)]; }
  Dims shape(Edge edge) const { return analysis_.facts().shape(edge).value_or(Dims()); }

  bool MayCount(const Dim& dim) const {
    if (!dim.is_known()) return true;
    bool found = (Mentions(dim) & ~kInputSize) != 0;
    ForEachSymbol(dim, [&](const AtomPtr& atom) { found |= Same(AsDim(atom), batch_); });
    return found;
  }

  // The quotient, if it is exact and the same for any N.
  std::optional<Dim> Factor(const Dim& whole, const Dim& part) const {
    if (!whole.is_known() || !part.is_known() || part.constant() == 0) return std::nullopt;
    const std::optional<Dim> rest = part.constant() ? whole / part : DivideExactly(whole, part);
    return rest && Same(*rest * part, whole) && !MayCount(*rest) ? rest : std::nullopt;
  }

  // The one axis whose size depends on N, if that size is a multiple of it.
  std::optional<int> AxisOfRows(Edge edge) const {
    const Dims dims = shape(edge);
    const auto counts = [&](const Dim& dim) { return MayCount(dim); };
    const auto found = std::find_if(dims.begin(), dims.end(), counts);
    if (std::count_if(dims.begin(), dims.end(), counts) != 1 || !Factor(*found, batch_)) return {};
    return found - dims.begin();
  }

  bool IsFirstAxisTheBatch(Edge edge) const {
    return AxisOfRows(edge) == 0 && Same(shape(edge)[0], batch_);
  }

  // How many times the rows come round, as the elements lie in memory.
  Dim Rounds(Edge edge, int axis) const {
    return Product(std::span<const Dim>(shape(edge)).first(axis));
  }

  // Shape arithmetic may turn out to have nothing to do with N.
  Role OfCounts(Edge edge) const {
    const Facts& facts = analysis_.facts();
    const std::optional<Dims>& elements = facts[edge].elements;
    const auto counts = [&](const Dim& dim) { return MayCount(facts.knowledge().Simplify(dim)); };
    const bool is_shared = elements && std::none_of(elements->begin(), elements->end(), counts);
    return {is_shared || facts.tensor(edge) ? Role::kShared : Role::kCounts};
  }

  // A batch that fails a check is run again in parts. But one on N that only the parts would fail
  // must be in the guard.
  bool IsSafeToCheck(Edge condition) {
    if (condition == Edge::kNone || role(condition).kind != Role::kCounts) return true;
    const std::optional<Dims>& elements = analysis_.facts()[condition].elements;
    return elements && std::all_of(elements->begin(), elements->end(), std::mem_fn(&Dim::is_known));
  }

  // Of an axis, counting from the last, as broadcasting does.
  int Place(Edge edge, int axis) const { return std::ssize(shape(edge)) - axis; }

  bool Follow(const Node& node) {
    if (node.outputs.empty()) return node.inputs.empty() || IsSafeToCheck(node.inputs[0]);
    const Builder b(graph_, analysis_, node);
    Edges rows;
    bool counts = false, reads_counts = false, repeats = false, reshapes = false;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      if (node.inputs[i] == Edge::kNone || role(node.inputs[i]).kind == Role::kShared) continue;
      const Role& given = role(node.inputs[i]);
      const Reading reading =
          b.rank(node.inputs[0]) ? node.op.Reads(b, i, given.axis) : Reading::kTogether;
      if (given.kind == Role::kCounts || reading == Reading::kShapeOnly) {
        counts = true;
        repeats |= reading == Reading::kRepeats;
        reads_counts |= reading != Reading::kSizes && reading != Reading::kRepeats;
      } else if (reading == Reading::kApart || reading == Reading::kReshaped) {
        rows.push_back(node.inputs[i]);
        reshapes |= reading == Reading::kReshaped;
      } else {
        return false;
      }
    }
    if (!rows.empty() && reads_counts) return false;
    for (const Edge output : node.outputs) {
      const std::optional<int> axis = AxisOfRows(output);
      if (rows.empty()) {
        const bool is_copied_to_rows = repeats && !reads_counts && axis;
        if (counts) role(output) = is_copied_to_rows ? Role{Role::kRows, *axis} : OfCounts(output);
        continue;
      }
      if (!axis || !(reshapes ? Reshape(rows[0], output, *axis) : Carry(rows, output, *axis))) {
        return false;
      }
      // An op that is told its sizes could give N to an axis that is not the rows'.
      if (counts && !reshapes && Place(output, *axis) != Place(rows[0], role(rows[0]).axis)) {
        return false;
      }
    }
    return true;
  }

  bool Carry(const Edges& inputs, Edge output, int axis) {
    const Role& result = role(output) = {Role::kRows, axis, role(inputs[0]).outer};
    return std::all_of(inputs.begin(), inputs.end(), [&](Edge input) {
      return Same(shape(input)[role(input).axis], shape(output)[axis]) &&
             Same(role(input).outer, result.outer);
    });
  }

  bool Reshape(Edge input, Edge output, int axis) {
    const Dim rounds = Rounds(input, role(input).axis) * role(input).outer;
    const std::optional<Dim> outer = Factor(rounds, Rounds(output, axis));
    if (!outer || !Factor(shape(output)[axis], *outer * batch_)) return false;
    role(output) = {Role::kRows, axis, *outer};
    return true;
  }

  Graph& graph_;
  Analysis& analysis_;
  Dim batch_;
  std::vector<Role> roles_;
};

}  // namespace

absl::StatusOr<Guard> ProveRowsApart(Graph graph) {
  FRIEZE_TRY(NameTheBatch(graph));
  Analysis analysis(graph, Stance::kAssuming);
  if (!analysis.status().ok() || !Lower(graph, analysis).ok()) {
    return NotSupported("the inputs cannot all have one first size");
  }
  FRIEZE_TRY(Proof(graph, analysis).Make());
  return Guard(graph, analysis.facts());
}

}  // namespace frieze
