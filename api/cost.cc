#include "api/cost.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_set.h"
#include "api/flops.h"
#include "api/model_state.h"
#include "core/dtypes.h"
#include "inference/analysis.h"
#include "inference/contract.h"
#include "inference/polynomial.h"

namespace frieze::tooling {
namespace {

double AtLargeSizes(const Dim& dim) {
  const auto large = [](const Atom& /*symbol*/) { return Dim(Cost::kLargeSize); };
  double sum = static_cast<double>(dim.offset());
  for (const Term& term : Terms(dim)) {
    double product = static_cast<double>(term.coefficient);
    for (const AtomPtr& factor : term.factors) {
      product *= static_cast<double>(Substitute(AsDim(factor), large).constant().value_or(0));
    }
    sum += product;
  }
  return sum;
}

// A sum with its like terms collected. It may have more of them than a Dim can hold.
class Total {
 public:
  void Add(const Dim& dim) {
    constant_ += dim.offset();
    for (const Term& term : Terms(dim)) {
      const Dim product = Sum(0, {{1, term.factors}});
      Like& like = terms_.try_emplace(Cat(product), Like{product}).first->second;
      like.coefficient += term.coefficient;
    }
  }

  // With the greatest term first.
  Size ToSize() const {
    std::multimap<double, Dim, std::greater<>> ordered;
    for (const auto& [text, like] : terms_) {
      const Dim term = like.coefficient * like.product;
      if (!term.is_known()) return {};
      if (!term.constant()) ordered.emplace(AtLargeSizes(term), term);
    }
    if (!constant_.is_known()) return {};
    if (ordered.empty()) return *constant_.constant();
    if (constant_.offset() != 0) ordered.emplace(AtLargeSizes(constant_), constant_);
    std::string sum;
    for (const auto& [value, term] : ordered) {
      const std::string text = Cat(term);
      sum += sum.empty() ? text : text[0] == '-' ? " - " + text.substr(1) : " + " + text;
    }
    return sum;
  }

 private:
  struct Like {
    Dim product;
    Dim coefficient = 0;
  };

  Dim constant_ = 0;
  std::map<std::string, Like> terms_;
};

class Counter {
 public:
  explicit Counter(const Graph& graph)
      : graph_(graph),
        analysis_(Analysis::Of(graph)),
        contract_(analysis_.facts()),
        roles_(graph.edge_count(), Role::kData),
        buffer_of_(graph.edge_count(), kNoBuffer) {}

  Cost Run() && {
    for (const Port& input : graph_.inputs()) {
      if (!Allocate(input.edge, 0)) cost_.uncounted.push_back(input.name);
    }
    const int steps = static_cast<int>(graph_.nodes().size());
    for (int step = 0; step < steps; ++step) Visit(graph_.nodes()[step], step);
    for (const Port& output : graph_.outputs()) Keep(output.edge, steps);
    cost_.flops = flops_.ToSize();
    FindPeak(steps);
    return std::move(cost_);
  }

 private:
  static constexpr int kNoBuffer = -1;

  // A node that reads several has the last of their roles.
  enum class Role : uint8_t { kWeight, kShape, kData };

  struct Buffer {
    Dim bytes;
    int first_step;
    int last_step;
  };

  // One unknown size if the rank is unknown.
  Dims Sizes(Edge edge) const {
    Dims sizes = analysis_.facts().shape(edge).value_or(Dims{Dim::Unknown()});
    for (Dim& size : sizes) size = size.is_known() ? contract_.Tidied(size) : size;
    return sizes;
  }
  Dim Elements(Edge edge) const { return Product(Sizes(edge)); }

  Dim FlopsOf(const Node& node) const {
    if (!node.bodies.empty() || node.op.As<Unsupported>()) return Dim::Unknown();
    if (node.outputs.empty()) return 0;
    std::vector<Dims> inputs;
    for (const Edge edge : node.inputs)
      inputs.push_back(edge == Edge::kNone ? Dims() : Sizes(edge));
    return Flops(node.op, inputs, Sizes(node.outputs[0]));
  }

  Role RoleOf(const Node& node) const {
    if (node.op.name() == "Shape" || node.op.name() == "Size") return Role::kShape;
    if (node.traits.random || node.op.As<Unsupported>()) return Role::kData;
    Role role = Role::kWeight;
    for (const Edge edge : node.inputs) {
      if (edge != Edge::kNone) role = std::max(role, roles_[Index(edge)]);
    }
    const auto is_small = [&](Edge edge) {
      return Elements(edge).constant().value_or(INT64_MAX) <= Facts::kSmall;
    };
    if (role != Role::kShape) return role;
    return std::all_of(node.outputs.begin(), node.outputs.end(), is_small) ? role : Role::kData;
  }

  // False if its size is unknown.
  bool Allocate(Edge edge, int step) {
    const std::optional<DType> dtype = analysis_.facts()[edge].dtype;
    const Dim bytes = dtype ? Elements(edge) * ElementBytes(*dtype) : Dim::Unknown();
    if (!bytes.is_known()) return false;
    buffer_of_[Index(edge)] = static_cast<int>(buffers_.size());
    buffers_.push_back({bytes, step, step});
    return true;
  }

  void Keep(Edge edge, int step) {
    if (edge == Edge::kNone || buffer_of_[Index(edge)] == kNoBuffer) return;
    buffers_[buffer_of_[Index(edge)]].last_step = step;
  }

  void Visit(const Node& node, int step) {
    for (const Edge edge : node.inputs) Keep(edge, step);
    const Role role = RoleOf(node);
    for (const Edge edge : node.outputs) roles_[Index(edge)] = role;
    if (role != Role::kData) return;

    const Dim flops = FlopsOf(node);
    bool counted = flops.is_known();
    if (counted) flops_.Add(flops);
    if (IsView(node.op)) {
      buffer_of_[Index(node.outputs[0])] = buffer_of_[Index(node.inputs[0])];
    } else {
      for (const Edge edge : node.outputs) counted &= Allocate(edge, step);
    }
    if (!counted && listed_.insert(node.origin.get()).second) {
      cost_.uncounted.push_back(node.origin->name);
    }
  }

  void FindPeak(int steps) {
    std::vector<double> changes(steps + 2);
    for (const Buffer& buffer : buffers_) {
      const double bytes = AtLargeSizes(buffer.bytes);
      changes[buffer.first_step] += bytes;
      changes[buffer.last_step + 1] -= bytes;
      cost_.peak_at_large_sizes |= !buffer.bytes.constant();
    }
    std::partial_sum(changes.begin(), changes.end(), changes.begin());
    const auto peak = std::max_element(changes.begin(), changes.end()) - changes.begin();
    Total alive;
    for (const Buffer& buffer : buffers_) {
      if (buffer.first_step <= peak && peak <= buffer.last_step) alive.Add(buffer.bytes);
    }
    cost_.peak_bytes = alive.ToSize();
    if (peak < steps) cost_.peak_node = graph_.nodes()[peak].origin->name;
  }

  const Graph& graph_;
  Analysis analysis_;
  Contract contract_;
  std::vector<Role> roles_;     // By edge,
  std::vector<int> buffer_of_;  // as this is.
  std::vector<Buffer> buffers_;
  absl::flat_hash_set<const Origin*> listed_;
  Total flops_;
  Cost cost_;
};

}  // namespace

Cost CostOf(const Model& model) { return Counter(ModelAccess::state(model).graph()).Run(); }

}  // namespace frieze::tooling
