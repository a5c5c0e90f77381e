// GraphDefs, binary and text, from the file through a check to a run.

#include "api/tooling.h"
#include "frieze/tensorflow.pb.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/mutator.h"

namespace frieze::fuzz {

void Try(std::string_view input) { Exercise(Model::FromBytes(std::string(input))); }

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  static const std::vector<std::string> kOps = tooling::SupportedOps("tensorflow");
  return Mutate(tensorflow::GraphDef(), kOps, data, size, capacity, seed);
}

}  // namespace frieze::fuzz
