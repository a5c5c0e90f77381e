// Changes to a model that leave it a valid protocol buffer. Changes to its bytes seldom get past
// the parser, and never from one op to another.

#ifndef FRIEZE_TESTS_FUZZ_MUTATOR_H_
#define FRIEZE_TESTS_FUZZ_MUTATOR_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "google/protobuf/message.h"

namespace frieze::fuzz {

// For LLVMFuzzerCustomMutator. `data` holds a message like `scratch`, as binary or text, and
// perhaps further files. Returns the new size.
size_t Mutate(google::protobuf::Message&& scratch, const std::vector<std::string>& op_types,
              uint8_t* data, size_t size, size_t capacity, unsigned seed);

}  // namespace frieze::fuzz

#endif  // FRIEZE_TESTS_FUZZ_MUTATOR_H_
