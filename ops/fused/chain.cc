#include "ops/fused/chain.h"

#include <algorithm>

#include "inference/solver.h"
#include "kernels/chain.h"
#include "kernels/narrow.h"
#include "kernels/quantize.h"
#include "ops/binary.h"
#include "ops/cast.h"
#include "ops/pointwise_kernel.h"
#include "ops/quantize.h"
#include "ops/select.h"
#include "ops/unary.h"

namespace frieze {
namespace {

// The loop that the op's own kernel runs, where it does nothing else.
kernels::LoopOr LoopOf(const Op& op, const std::vector<DType>& operands) {
  if (const auto* unary = op.As<Unary>()) {
    return kernels::UnaryLoop(unary->fn, operands[0], unary->alpha, unary->beta);
  }
  const auto* binary = op.As<Binary>();
  if (binary && !(Divides(binary->fn) && IsInteger(operands[0]))) {
    return kernels::BinaryLoop(binary->fn, operands[0]);
  }
  if (op.As<QuantizeBytes>()) return kernels::QuantizeLoop(operands[2]);
  if (op.As<DequantizeBytes>()) return kernels::DequantizeLoop(operands[2]);
  const auto* cast = op.As<Cast>();
  if (cast && cast->to != operands[0]) {
    return kernels::CastLoop(operands[0], cast->to, cast->narrowing);
  }
  if (op.As<Select>()) return kernels::SelectLoop(operands[1]);
  if (op.As<Clip>() && operands.size() == 3) return kernels::ClipLoop(operands[0]);
  return NotSupported("cannot chain ", op.name());
}

}  // namespace

const int Chain::kMostInputs = kernels::kMaxOperands;
const int Chain::kMostLinks = kernels::kMostLinks;

bool Chain::Takes(const Op& op, const std::vector<DType>& operands) {
  return std::count(operands.begin(), operands.end(), DType::kString) == 0 &&
         LoopOf(op, operands).ok();
}

void Chain::Rules(Solver& s) const {
  std::vector<Fact> inputs;
  inputs.reserve(s.input_count());
  for (int i = 0; i < s.input_count(); ++i) inputs.push_back(s.input(i));
  s.Equal(s.output(0).dtype(), links.back().dtype);
  s.Broadcast(inputs, s.output(0));
}

KernelOr Chain::Bind(Binder& b) const {
  std::vector<DType> inputs(b.input_count());
  for (int i = 0; i < b.input_count(); ++i) inputs[i] = b.input_dtype(i);
  std::vector<DType> values = inputs;
  std::vector<kernels::ChainLink> loops;
  for (const Link& link : links) {
    std::vector<DType> operands;
    operands.reserve(link.operands.size());
    for (const int operand : link.operands) operands.push_back(values[operand]);
    FRIEZE_ASSIGN(kernels::Loop loop, LoopOf(link.op, operands));
    loops.push_back({std::move(loop), link.operands, link.dtype});
    values.push_back(link.dtype);
  }
  return PointwiseKernel(b, kernels::ChainLoop(inputs, std::move(loops)));
}

}  // namespace frieze
