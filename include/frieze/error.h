#ifndef FRIEZE_ERROR_H_
#define FRIEZE_ERROR_H_

#include <stdexcept>
#include <string>

#include "frieze/export.h"

namespace frieze {

enum class ErrorCode {
  kInvalidModel,  // The file cannot be read, or the graph contradicts itself.
  kInvalidInput,  // A name, dtype, shape or value from the caller does not fit the model.
  kUnsupported,   // The model needs an op, dtype or attribute that Frieze lacks.
  kDeadline,      // The run passed its deadline, or was asked to stop.
  kOutOfMemory,
  kInternal,  // A fault in Frieze.
};

// What the public API throws. `what()` names the cause in the model's own terms.
class FRIEZE_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace frieze

#endif  // FRIEZE_ERROR_H_
