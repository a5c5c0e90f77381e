#include "inference/parse.h"

#include <charconv>
#include <vector>

#include "absl/strings/ascii.h"
#include "inference/polynomial.h"

namespace frieze {
namespace {

// Recursive descent, with a function for each level of precedence. A truth is a Dim, as in Python.
// After an error the rest of the text is dropped, so every level unwinds.
class Parser {
 public:
  Parser(std::string_view text, const std::map<std::string, Dim>& symbols)
      : rest_(text), symbols_(symbols) {}

  absl::StatusOr<Condition> Whole() {
    const Dim value = Or();
    if (!Take("") || !rest_.empty()) Expected("an operator");
    FRIEZE_TRY(status_);
    if (!value.is_known()) return InvalidInput("it overflows, divides by zero, or is too long");
    const Atom* atom = AsAtom(value);
    if (value.polynomial() && !(atom && atom->is_predicate()))
      return InvalidInput("it compares nothing");
    return value != 0;
  }

 private:
  static bool IsWordLetter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

  bool Take(std::string_view token) {
    while (!rest_.empty() && absl::ascii_isspace(rest_[0])) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    const bool is_word = !token.empty() && IsWordLetter(token[0]);
    if (is_word && rest_.size() > token.size() && IsWordLetter(rest_[token.size()])) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Dim Fail(const absl::Status& status) {
    status_.Update(status);
    rest_ = {};
    return 0;
  }
  Dim Expected(std::string_view what) {
    return Fail(InvalidInput(what, " is expected ",
                             rest_.empty() ? "at the end" : Cat("at ", Quoted{rest_})));
  }

  Dim Or() {
    Dim value = And();
    while (Take("or")) value = (value != 0 || And() != 0).truth();
    return value;
  }
  Dim And() {
    Dim value = Not();
    while (Take("and")) value = (value != 0 && Not() != 0).truth();
    return value;
  }
  Dim Not() {
    bool negated = false;
    while (Take("not")) negated = !negated;
    const Dim value = Comparison();
    return negated ? (value == 0).truth() : value;
  }

  Dim Comparison() {
    using Relation = Condition (*)(const Dim&, const Dim&);
    constexpr std::pair<std::string_view, Relation> kRelations[] = {
        {"==", operator== },
         {"!=", operator!= },
          {"<=", operator<= }, {">=", operator>= }, {"<", operator<}, {">", operator> } };
    Dim left = Sum();
    const bool negated = Take("not");
    if (Take("in")) {
      Condition any = false;
      for (const Dim& item : List()) any = any || left == item;
      return (negated ? !any : any).truth();
    }
    if (negated) return Expected(Cat(Quoted{"in"}));
    std::optional<Condition> chain;
    while (true) {
      const auto* found =
          std::find_if(std::begin(kRelations), std::end(kRelations),
                       [this](const auto& relation) { return Take(relation.first); });
      if (found == std::end(kRelations)) return chain ? chain->truth() : left;
      const Dim right = Sum();
      chain = chain.value_or(true) && found->second(left, right);
      left = right;
    }
  }

  Dim Sum() {
    for (Dim value = Product();;) {
      if (Take("+")) {
        value = value + Product();
      } else if (Take("-")) {
        value = value - Product();
      } else {
        return value;
      }
    }
  }
  Dim Product() {
    for (Dim value = Primary();;) {
      if (Take("*")) {
        value = value * Primary();
      } else if (Take("//")) {
        value = value / Primary();
      } else if (Take("%")) {
        value = value % Primary();
      } else {
        return value;
      }
    }
  }

  // One or more expressions in parentheses or brackets.
  Dims List() {
    constexpr int kDeepest = 64;
    const std::string_view close = Take("(") ? ")" : Take("[") ? "]" : "";
    if (close.empty()) return {Expected("a number, a size's name or a parenthesis")};
    if (++depth_ > kDeepest) return {Fail(InvalidInput("it is nested too deeply"))};
    Dims items;
    do {
      items.push_back(Or());
    } while (Take(",") && Take("") && !rest_.starts_with(close));
    if (!Take(close)) Expected(Cat(Quoted{close}));
    --depth_;
    return items;
  }

  Dim Primary() {
    int sign = 1;
    while (Take("-")) sign = -sign;
    if (const bool least = Take("min"); least || Take("max"))
      return Apply(least ? Atom::kMin : Atom::kMax, List()) * sign;
    const size_t length =
        std::find_if_not(rest_.begin(), rest_.end(), IsWordLetter) - rest_.begin();
    if (length == 0) {
      const Dims items = List();
      return items.size() == 1 ? items[0] * sign
                               : Fail(InvalidInput("a list may only follow \"in\""));
    }
    const std::string word(rest_.substr(0, length));
    int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + length, number);
    rest_.remove_prefix(length);
    if (error == std::errc() && end == word.data() + length) return Dim(number) * sign;
    if (const auto found = symbols_.find(word); found != symbols_.end())
      return found->second * sign;
    std::vector<std::string> names;
    for (const auto& symbol : symbols_) names.push_back(symbol.first);
    return Fail(InvalidInput("no input has a size named ", Quoted{word}, Suggestion(word, names)));
  }

  std::string_view rest_;
  const std::map<std::string, Dim>& symbols_;
  absl::Status status_;
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<Condition> ParseCondition(std::string_view text,
                                         const std::map<std::string, Dim>& symbols) {
  absl::StatusOr<Condition> condition = Parser(text, symbols).Whole();
  if (condition.ok()) return condition;
  return Prefixed(condition.status(), "cannot read the condition ", Quoted{text}, ": ");
}

}  // namespace frieze
