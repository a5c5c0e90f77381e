#include "cli/elements.h"

#include <charconv>
#include <cmath>

#include "cli/text.h"

namespace frieze::cli {
namespace {

std::string Spell(bool truth) { return truth ? "true" : "false"; }
std::string Spell(const std::string& text) { return Quote(text); }
std::string Spell(std::integral auto number) { return std::to_string(number); }

std::string Spell(std::floating_point auto number) {
  if (std::isnan(number)) return "nan";
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), number).ptr};
}

std::string Spell(Complex auto number) {
  const std::string imaginary = Spell(number.imag());
  return Spell(number.real()) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
}

}  // namespace

std::string ElementText(const Tensor& tensor, int64_t index) {
  std::string text;
  VisitElements(tensor, [&](auto elements) { text = Spell(elements[index]); });
  return text;
}

}  // namespace frieze::cli
