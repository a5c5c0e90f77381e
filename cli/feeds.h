// From the flags that give inputs to their values.

#ifndef FRIEZE_CLI_FEEDS_H_
#define FRIEZE_CLI_FEEDS_H_

#include <string>
#include <vector>

#include "cli/options.h"
#include "frieze/frieze.h"

namespace frieze::cli {

// The model's inputs, for the flags that name them. Finding them takes a check of the whole model.
class Inputs {
 public:
  explicit Inputs(const Model& model) : model_(model), inputs_(model.inputs()) {}

  // Null if the outputs do not need it.
  const ValueInfo* NamedBy(const char* flag, const std::string& name) const;

 private:
  Model model_;
  std::vector<ValueInfo> inputs_;
};

// What --inputs gives.
std::vector<NamedValue> ReadArchives(const Options& options);

// Of two values for one input the later wins, and --input counts as later than --inputs.
std::vector<NamedValue> MakeFeeds(const Model& model, const Options& options,
                                  const std::vector<NamedValue>& archived);

// Some ranks follow only from sizes, and a gradient needs them all.
Model AtSizesOf(const Model& model, const std::vector<NamedValue>& feeds);

// For one who gave no input at all, and may not know how.
void RequireNoInputs(const Model& model);

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_FEEDS_H_
