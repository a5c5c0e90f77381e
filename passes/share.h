// Exporters work out sizes and masks anew in each layer. These passes have that done once.

#ifndef FRIEZE_PASSES_SHARE_H_
#define FRIEZE_PASSES_SHARE_H_

#include "inference/analysis.h"

namespace frieze {

// Computes each distinct result of shape arithmetic in one step, from the shapes of the graph's
// inputs. Inner tensors then have no readers for their shapes alone, to stand in a fusion's way.
void ShareSizes(Graph& graph, Analysis& analysis);

// Merges the Casts, Selects, Slices, Expands and views that have the same inputs.
void ShareDuplicates(Graph& graph, Analysis& analysis);

}  // namespace frieze

#endif  // FRIEZE_PASSES_SHARE_H_
