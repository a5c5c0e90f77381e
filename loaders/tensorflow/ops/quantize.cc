// Each formula keeps TensorFlow's order of operations, which decides how a near tie is rounded.

#include <cmath>
#include <limits>

#include "core/dtypes.h"
#include "core/tensors.h"
#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/wires.h"
#include "ops/align.h"
#include "ops/checks.h"
#include "ops/compose.h"
#include "ops/generate.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"

namespace frieze::tensorflow {
namespace {

// The ends of a range: of real numbers, or of the integer codes that stand for them.
struct Bounds {
  Wire low, high;

  Wire width() const { return high - low; }
  Wire Clamp(Wire x) const { return Max(Min(x, high), low); }
};

enum class Mode { kMinCombined, kMinFirst, kScaled };

constexpr int64_t kNoAxis = -1;

Bounds InputRange(NodeReader& node) { return {Input(node, 1), Input(node, 2)}; }
Wire Number(NodeReader& node, double value) {
  return {&node, node.AddConstant(ScalarTensor(static_cast<float>(value)))};
}

// Lines up one value for each channel with the `axis` attribute of input 0.
Wire Aligned(NodeReader& node, Wire values) {
  const int64_t axis = node.Int("axis", kNoAxis);
  return axis == kNoAxis ? values : Wire{&node, node.Add(AlignAt{axis}, {values, node.input(0)})};
}
Bounds Aligned(NodeReader& node, Bounds range) {
  return {Aligned(node, range.low), Aligned(node, range.high)};
}

// Fails any run in which `holds` is false anywhere.
void Demand(NodeReader& node, Wire holds, const std::string& message) {
  const Edge all = node.Add(Reduce{.reducer = Reducer::kAll, .empty_means_all = true}, {holds});
  node.Add(Assert{}, {all, node.AddConstant(ScalarTensor(message))}, 0);
}

void DemandOrder(NodeReader& node, Bounds range) {
  Demand(node, ~(range.low > range.high), "the range's minimum must not be above its maximum");
}

Wire RoundToEven(Wire x) { return Apply(UnaryFn::kRound, x); }
Wire RoundUp(Wire x) { return Floor(x + 0.5); }
Wire RoundAway(Wire x) {
  const Wire size = Abs(x), whole = Floor(size);
  return Where(size - whole >= 0.5, whole + 1, whole) * Apply(UnaryFn::kSign, x);
}

// The largest factor that keeps `end` within `code`, which is any if they differ in sign.
Wire FactorFor(Wire code, Wire end, Wire any) { return Where(code * end > 0, code / end, any); }

// TensorFlow trains through these ops by a convention, which differentiating them would not give.
absl::Status ReturnRounded(NodeReader& node, Wire y) {
  return node.Emit(Identity{.on_gradient = Identity::kRefuse}, {y});
}

// ---- FakeQuant: the range is nudged so that zero has a code.

absl::Status EmitFakeQuant(NodeReader& node, Bounds range, bool divides) {
  const int64_t bits = node.Int("num_bits", 8);
  if (bits < 2 || bits > 16) return node.Invalid("needs 2 to 16 bits, but has ", bits);
  const Bounds codes = {Number(node, node.Bool("narrow_range", false)),
                        Number(node, (1 << bits) - 1)};
  const Wire step = range.width() / codes.width(), factor = codes.width() / range.width();
  const Wire zero = RoundAway(codes.Clamp(codes.low - range.low / step));
  const Bounds nudged = {(codes.low - zero) * step, (codes.high - zero) * step};
  const Wire shifted = nudged.Clamp(Input(node, 0)) - nudged.low;
  const Wire code = divides ? shifted / step : shifted * factor;
  const Wire y = RoundUp(code - RoundUp(-nudged.low * factor)) * step;
  return ReturnRounded(node, Where(Equal(range.low, 0) & Equal(range.high, 0), 0, y));
}

absl::Status LoadFakeQuantWithArgs(NodeReader& node) {
  const double low = node.Float("min", -6.0F), high = node.Float("max", 6.0F);
  if (!(low < high)) return node.Invalid("needs min < max, but has ", low, " and ", high);
  return EmitFakeQuant(node, {Number(node, low), Number(node, high)}, /*divides=*/false);
}

template <bool kPerChannel>
absl::Status LoadFakeQuantWithVars(NodeReader& node) {
  return EmitFakeQuant(node, InputRange(node), /*divides=*/!kPerChannel);
}

// ---- QuantizeAndDequantize: zero is code 0, and the end that binds sets the step.

// The range of input 0, or of each of its channels.
Bounds MeasuredRange(NodeReader& node) {
  const int64_t axis = node.Int("axis", kNoAxis);
  Edges inputs = {node.input(0)};
  if (axis != kNoAxis) {
    const Edge rank = node.Add(SizeOf{}, {node.Add(ShapeOf{}, inputs)}), one = node.AddInt(1);
    const Wire later = {&node, node.Add(Range{}, {one, rank, one})};
    inputs.push_back(later - CastTo(DType::kInt64, later <= axis));  // Every other axis.
  }
  const auto extreme = [&](Reducer reducer) {
    const Reduce op = {.reducer = reducer, .empty_means_all = axis == kNoAxis};
    return Wire{&node, node.Add(op, inputs)};
  };
  return {extreme(Reducer::kMin), extreme(Reducer::kMax)};
}

Bounds CodesOfBits(NodeReader& node, Wire bits) {
  const bool is_signed = node.Bool("signed_input", true);
  const int most = is_signed ? 61 : 62;
  Demand(node, (bits > 0) & (bits <= most), Cat("num_bits must be from 1 to ", most));
  const Wire limit = Apply(BinaryFn::kShiftLeft, 1, bits - int{is_signed});
  const Wire low = is_signed ? int{node.Bool("narrow_range", false)} - limit : Like(limit, 0);
  const auto real = [&](Wire code) {
    return Wire{&node, node.Add(CastLike{}, {code, node.input(0)})};
  };
  return {real(low), real(limit - 1)};
}

absl::Status EmitRoundTrip(NodeReader& node, Bounds given, Edge bits, bool usually_given) {
  const bool is_given = node.Bool("range_given", usually_given);
  if (is_given) DemandOrder(node, given);
  const Wire x = Input(node, 0);
  const Bounds range = Aligned(node, is_given ? given : MeasuredRange(node));
  const Bounds codes = CodesOfBits(node, CastTo(DType::kInt64, {&node, bits}));
  const DType dtype = node.Type("T", DType::kFloat32);
  const double largest = dtype == DType::kFloat64   ? std::numeric_limits<double>::max()
                         : dtype == DType::kFloat32 ? std::numeric_limits<float>::max()
                         : dtype == DType::kFloat16 ? 65504
                                                    : 0x1.FEp127;
  const Wire by_low = FactorFor(codes.low, range.low, Like(x, largest));
  const Wire by_high = FactorFor(codes.high, range.high, Like(x, largest));
  const Wire low_binds = by_low < by_high;
  const Wire step = Where(low_binds, range.low / codes.low, range.high / codes.high);
  const Bounds fitted = {Where(low_binds, range.low, codes.low * step),
                         Where(low_binds, codes.high * step, range.high)};
  const auto round = node.Choice<Wire (*)(Wire)>(
      "round_mode", {{"HALF_TO_EVEN", RoundToEven}, {"HALF_UP", RoundUp}}, "HALF_TO_EVEN");
  return ReturnRounded(node, round((is_given ? fitted.Clamp(x) : x) * Min(by_low, by_high)) * step);
}

absl::Status LoadRoundTripV1(NodeReader& node) {
  const Bounds range = {Like(Input(node, 0), double{node.Float("input_min", 0.0F)}),
                        Like(Input(node, 0), double{node.Float("input_max", 0.0F)})};
  return EmitRoundTrip(node, range, node.AddInt(node.Int("num_bits", 8)), false);
}

absl::Status LoadRoundTripV2(NodeReader& node) {
  return EmitRoundTrip(node, InputRange(node), node.AddInt(node.Int("num_bits", 8)), false);
}

absl::Status LoadRoundTripV3(NodeReader& node) {
  return EmitRoundTrip(node, InputRange(node), node.input(3), true);
}

// ---- Quantize and Dequantize: the codes are the values of an integer dtype.

Mode ModeOf(NodeReader& node) {
  return node.Choice<Mode>("mode",
                           {{"MIN_COMBINED", Mode::kMinCombined},
                            {"MIN_FIRST", Mode::kMinFirst},
                            {"SCALED", Mode::kScaled}},
                           "MIN_COMBINED");
}

Bounds CodesOfDType(NodeReader& node) {
  const DType dtype = node.Type("T");
  const double count = std::exp2(BitWidth(dtype)), low = IsSigned(dtype) ? -count / 2 : 0;
  const bool narrow = ModeOf(node) == Mode::kScaled && node.Bool("narrow_range", false);
  return {Number(node, low + narrow), Number(node, low + count - 1)};
}

absl::Status LoadQuantize(NodeReader& node) {
  const DType dtype = node.Type("T");
  const Wire x = Input(node, 0);
  const Bounds given = InputRange(node), codes = CodesOfDType(node);
  if (node.Int("axis", kNoAxis) == kNoAxis) DemandOrder(node, given);
  // The range is widened to hold zero, and not to be tiny.
  const Wire least_width = Max(Max(Abs(given.low), Abs(given.high)), 1) *
                           double{node.Float("ensure_minimum_range", 0.01F)};
  const Wire low = Min(given.low, 0);
  Bounds range = {low, Max(Max(given.high, low + least_width), 0)};

  Wire y = x;
  if (ModeOf(node) == Mode::kScaled) {
    const Wire any = Number(node, std::numeric_limits<float>::max());
    const Wire factor =
        Min(FactorFor(codes.low, range.low, any), FactorFor(codes.high, range.high, any));
    range = {codes.low / factor, codes.high / factor};
    const auto round = node.Choice<Wire (*)(Wire)>(
        "round_mode", {{"HALF_AWAY_FROM_ZERO", RoundAway}, {"HALF_TO_EVEN", RoundToEven}},
        "HALF_AWAY_FROM_ZERO");
    y = round(Aligned(node, range).Clamp(x) * Aligned(node, factor));
  } else {
    const Bounds along = Aligned(node, range);
    const Wire factor = codes.width() / along.width();
    if (ModeOf(node) == Mode::kMinFirst) {
      y = codes.Clamp(RoundAway(x * factor) - (RoundAway(along.low * factor) - codes.low));
      y = Min(y, 0x1.FFFFFEp30);  // The largest float that fits in int32.
    } else {
      const Wire above = (along.Clamp(x) - along.low) * factor;
      y = IsSigned(dtype) ? RoundAway(above + codes.low) : RoundUp(above);
    }
  }
  return node.Return({CastTo(dtype, y), range.low, range.high});
}

Wire Dequantized(NodeReader& node) {
  const Wire x = CastTo(DType::kFloat32, Input(node, 0));
  const Bounds range = Aligned(node, InputRange(node)), codes = CodesOfDType(node);
  if (ModeOf(node) == Mode::kScaled) {
    const Wire step = range.high / codes.high;
    return x * (IsSigned(node.Type("T")) ? Max(range.low / codes.low, step) : step);
  }
  const Wire step = range.width() / codes.width();
  if (ModeOf(node) == Mode::kMinCombined) return (x - codes.low) * step + range.low;
  const Wire low = Where(Equal(step, 0), range.low, RoundAway(range.low / step) * step);
  return x * step + (low - codes.low * step);
}

absl::Status LoadDequantize(NodeReader& node) {
  return node.Return(CastTo(node.Type("dtype", DType::kFloat32), Dequantized(node)));
}

}  // namespace

Entries QuantizeEntries() {
  return {
      {"Dequantize", LoadDequantize},
      {"FakeQuantWithMinMaxArgs", LoadFakeQuantWithArgs},
      {"FakeQuantWithMinMaxVars", LoadFakeQuantWithVars<false>},
      {"FakeQuantWithMinMaxVarsPerChannel", LoadFakeQuantWithVars<true>},
      {"QuantizeAndDequantize", LoadRoundTripV1},
      {"QuantizeAndDequantizeV2", LoadRoundTripV2},
      {"QuantizeAndDequantizeV3", LoadRoundTripV3},
      {"QuantizeAndDequantizeV4", LoadRoundTripV2},
      {"QuantizeV2", LoadQuantize},
  };
}

}  // namespace frieze::tensorflow
