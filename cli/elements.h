// A tensor's elements as text.

#ifndef FRIEZE_CLI_ELEMENTS_H_
#define FRIEZE_CLI_ELEMENTS_H_

#include <cstdint>
#include <string>

#include "api/elements.h"

namespace frieze::cli {

using tooling::Complex;
using tooling::Native;
using tooling::NativeDType;
using tooling::VisitElements;

// In the fewest digits that give it back; a string is quoted. The dtype should be native.
std::string ElementText(const Tensor& tensor, int64_t index);

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_ELEMENTS_H_
