// SavedModels. An input is saved_model.pb, and then the path and the bytes of each other file.

#include "api/tooling.h"
#include "frieze/saved_model.pb.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/mutator.h"

namespace frieze::fuzz {

void Try(std::string_view input) {
  const std::vector<std::string> parts = Parts(input);
  std::vector<tooling::SourceFile> files = {{"saved_model.pb", parts[0]}};
  for (size_t i = 2; i < parts.size(); i += 2) files.push_back({parts[i - 1], parts[i]});
  const Model model = tooling::FromSourceFiles(files);
  for (const tooling::Summary::Signature& signature : tooling::Summarize(model).signatures) {
    Succeeds([&] { Exercise(model.Select({.signature = signature.key})); });
  }
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  static const std::vector<std::string> kOps = tooling::SupportedOps("tensorflow");
  return Mutate(tensorflow::SavedModel(), kOps, data, size, capacity, seed);
}

}  // namespace frieze::fuzz
