#include "passes/optimize.h"

#include "passes/drop_copies.h"
#include "passes/fuse_activations.h"
#include "passes/fuse_attention.h"
#include "passes/fuse_chains.h"
#include "passes/fuse_convolutions.h"
#include "passes/fuse_dilation.h"
#include "passes/fuse_epilogues.h"
#include "passes/fuse_norms.h"
#include "passes/fuse_padding.h"
#include "passes/fuse_quantization.h"
#include "passes/fuse_rotary.h"
#include "passes/fuse_softmax.h"
#include "passes/fuse_transposes.h"
#include "passes/layout.h"
#include "passes/rewrite.h"
#include "passes/share.h"
#include "passes/simplify.h"

namespace frieze {

absl::Status Optimize(Graph& graph, Analysis& analysis) {
  Simplifier simplify(analysis);
  Rewrite(graph, analysis, [&](Builder& b) { return simplify(b); });
  DropNeedlessCopies(graph, analysis);
  ReshapeMasks(graph, analysis);
  ShareSizes(graph, analysis);
  FuseActivations(graph, analysis);
  FuseSoftmax(graph, analysis);
  UnflattenTransposes(graph, analysis);
  FuseAttention(graph, analysis);
  FuseRotary(graph, analysis);
  ShareDuplicates(graph, analysis);
  FuseDilation(graph, analysis);
  FusePadding(graph, analysis);
  MoveChannelsLast(graph, analysis);
  FuseNorms(graph, analysis);
  FuseTransposes(graph, analysis);
  FuseScales(graph, analysis);
  FuseEpilogues(graph, analysis);
  FuseRequantization(graph, analysis);
  DropNeedlessTransposes(graph, analysis);
  FuseConvolutions(graph, analysis);
  FuseChains(graph, analysis);
  FRIEZE_TRY(RewriteBodies(graph, analysis, Optimize));
  // The graph had no conflict before, so one now is a pass's doing.
  const absl::Status status = analysis.status();
  return status.ok() ? status : Internal("optimising broke the graph: ", MessageOf(status));
}

}  // namespace frieze
