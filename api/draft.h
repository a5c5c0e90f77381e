#ifndef FRIEZE_API_DRAFT_H_
#define FRIEZE_API_DRAFT_H_

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/graph.h"
#include "frieze/graph.h"
#include "inference/analysis.h"

namespace frieze::graph {

// A graph that is being built, and what is known of it so far. An Expr is the number of one of its
// outputs, so that no pass drops a tensor that the user still holds. It throws Error.
class Draft : public std::enable_shared_from_this<Draft> {
 public:
  static Draft& Of(const Expr& x) { return *x.draft_; }
  static const auto& Held(const Operand& operand) { return operand.held_; }
  static const auto& Held(const Axes& axes) { return axes.held_; }

  Expr AddInput(const std::string& name, Declared type);
  Expr AddConstant(const Tensor& value);
  Expr AddVariable(const std::string& name, const Tensor& value);
  // Gives the op's last output.
  Expr Add(const Op& op, const std::vector<Expr>& inputs, int output_count = 1);
  Expr AddGradient(const Expr& of, const Expr& wrt);

  ValueInfo Describe(const Expr& x);
  Model Build(const std::vector<std::pair<std::string, Expr>>& outputs) const;

 private:
  Edge EdgeOf(const Expr& x) const;
  Expr Keep(Edge edge);
  void Claim(const std::string& name);
  Analysis& analysis();

  Graph graph_;
  std::optional<Analysis> analysis_;  // Empty if it is out of date.
  std::set<std::string> names_;       // Of the inputs and the variables.
  std::vector<Diagnostic> warnings_;
};

}  // namespace frieze::graph

#endif  // FRIEZE_API_DRAFT_H_
