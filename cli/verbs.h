// The verbs. All but Serve print nothing. They throw Error or WrongCall where they have nothing to
// show.

#ifndef FRIEZE_CLI_VERBS_H_
#define FRIEZE_CLI_VERBS_H_

#include "cli/options.h"
#include "cli/results.h"

namespace frieze::cli {

Result Inspect(const Options& options);
Result Check(const Options& options);
Result Diff(const Options& options);
Result Run(const Options& options);
Result Bench(const Options& options);
Result Serve(const Options& options);
Result ListOps(const Options& options);

// What `check` makes of a report, given no flags.
Result ResultOf(Report report);

}  // namespace frieze::cli

#endif  // FRIEZE_CLI_VERBS_H_
