#ifndef FRIEZE_PASSES_CHOOSE_WINOGRAD_H_
#define FRIEZE_PASSES_CHOOSE_WINOGRAD_H_

#include "core/graph.h"
#include "inference/analysis.h"

namespace frieze {

// Sets `winograd` on each Conv that should gain by it, in bodies too. The facts only guide the
// choice, which is right for any sizes. So it serves both plans, which then pack a filter alike.
absl::Status ChooseWinograd(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_CHOOSE_WINOGRAD_H_
