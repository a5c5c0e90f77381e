#include "inference/size_set.h"

#include <algorithm>
#include <numeric>

#include "inference/knowledge.h"

namespace frieze {
namespace {

constexpr int64_t kLongestPeriod = 4096;

// A step in the symbol that takes every floor division a whole number of steps. It saturates.
int64_t Period(const Dim& dim) {
  int64_t period = 1;
  for (const Term& term : Terms(dim)) {
    for (const AtomPtr& atom : term.factors) {
      int64_t own = 1;
      for (const Dim& arg : atom->args)
        own = std::min(std::lcm(own, Period(arg)), kLongestPeriod + 1);
      if (atom->kind == Atom::kFloorDiv) {
        own *= std::min(atom->args[1].constant().value_or(1), kLongestPeriod + 1);
      }
      period = std::min(std::lcm(period, own), kLongestPeriod + 1);
    }
  }
  return period;
}

}  // namespace

class SizeSet::Bisector {
 public:
  Bisector(int splits, int64_t& effort) : splits_(splits), effort_(effort) {}

  std::optional<SizeSet> Solve(std::span<const Condition> conditions, int64_t period) {
    SizeSet set;
    for (int64_t residue = 0; residue < period; ++residue) {
      Dims truths;
      for (const Condition& condition : conditions) {
        truths.push_back(
            Substitute(condition.truth(), [&](const Atom&) { return k_ * period + residue; }));
      }
      std::vector<Run>& runs = set.runs_.emplace_back();
      if (!Split(truths, {0, (kLargest - residue) / period}, runs)) return std::nullopt;
      for (Run& run : runs) run = {run.first * period + residue, run.last * period + residue};
    }
    return set;
  }

 private:
  bool Split(const Dims& truths, Run range, std::vector<Run>& runs) {
    if (--splits_ < 0) return false;
    knowledge_.Restrict(0, {range.first, range.last});
    Dims open;
    for (const Dim& truth : truths) {
      effort_ -= truth.polynomial() ? truth.polynomial()->weight : 1;
      if (effort_ < 0) return false;
      const Dim simple = knowledge_.Simplify(truth);
      if (simple.is_unknown()) return false;
      if (simple.constant() == 0 || simple.is_undefined()) return true;
      if (!simple.constant()) open.push_back(simple);
    }
    if (open.empty()) {
      if (runs.empty() || runs.back().last + 1 < range.first) runs.push_back(range);
      runs.back().last = range.last;
      return true;
    }
    // Nearly everything happens at small sizes, so cut near the start.
    const int64_t middle = std::min((range.first + range.last) / 2, 4 * range.first + 15);
    return Split(open, {range.first, middle}, runs) && Split(open, {middle + 1, range.last}, runs);
  }

  Knowledge knowledge_;
  Dim k_ = knowledge_.NewSymbol("k", kInputSize, kLargest);
  int splits_;
  int64_t& effort_;
};

std::optional<SizeSet> SizeSet::Of(std::span<const Condition> conditions, int64_t& effort) {
  if (std::optional<SizeSet> plain = Bisector(300, effort).Solve(conditions, 1)) return plain;
  int64_t period = 1;
  for (const Condition& condition : conditions) {
    period = std::min(std::lcm(period, Period(condition.truth())), kLongestPeriod + 1);
  }
  return Bisector(30000, effort).Solve(conditions, period > kLongestPeriod ? 1 : period);
}

bool SizeSet::Contains(int64_t size) const {
  if (size < 0) return false;
  const std::vector<Run>& runs = runs_[size % period()];
  return std::any_of(runs.begin(), runs.end(),
                     [&](const Run& run) { return run.first <= size && size <= run.last; });
}

std::optional<int64_t> SizeSet::AtLeast(int64_t size) const {
  std::optional<int64_t> nearest;
  for (const std::vector<Run>& runs : runs_) {
    for (const Run& run : runs) {
      if (run.last < size) continue;
      const int64_t member = std::max(run.first, size + (run.last - size) % period());
      nearest = std::min(member, nearest.value_or(member));
    }
  }
  return nearest;
}

std::optional<int64_t> SizeSet::AtMost(int64_t size) const {
  std::optional<int64_t> nearest;
  for (const std::vector<Run>& runs : runs_) {
    for (const Run& run : runs) {
      if (run.first > size) continue;
      const int64_t member = std::min(run.last, size - (size - run.first) % period());
      nearest = std::max(member, nearest.value_or(member));
    }
  }
  return nearest;
}

int64_t SizeSet::RegularFrom() const {
  const int64_t greatest = AtMost(kLargest).value_or(0);
  int64_t from = 0;
  for (const std::vector<Run>& runs : runs_) {
    if (runs.empty()) continue;
    const bool goes_on = runs.back().last > greatest - period();
    from = std::max(from, goes_on ? runs.back().first - period() + 1 : runs.back().last + 1);
  }
  return from;
}

}  // namespace frieze
