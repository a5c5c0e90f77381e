#ifndef FRIEZE_TESTS_API_FAILURE_H_
#define FRIEZE_TESTS_API_FAILURE_H_

#include <string>

#include "tests/loaders/model_text.h"

namespace frieze::test {

// What `f` throws, as "invalid input: MESSAGE"; or "ok".
template <class F>
std::string Failure(const F& f) {
  try {
    f();
  } catch (const Error& error) {
    return frieze::Outcome(MakeStatus(error.code(), error.what()));
  }
  return "ok";
}

}  // namespace frieze::test

#endif  // FRIEZE_TESTS_API_FAILURE_H_
