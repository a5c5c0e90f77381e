#include "ops/packing.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "core/dtypes.h"
#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/gguf.h"

namespace frieze {
namespace {

// radix ** group, if the layout is valid.
std::optional<int64_t> GroupValues(const CodeLayout& layout) {
  if (layout.radix < 2 || layout.radix > 256 || layout.group < 1) return std::nullopt;
  int64_t values = 1;
  for (int64_t i = 0; i < layout.group; ++i) {
    if (__builtin_mul_overflow(values, layout.radix, &values)) return std::nullopt;
  }
  return values;
}

int GroupBits(const CodeLayout& layout) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(*GroupValues(layout) - 1)));
}

bool IsWord(DType dtype) { return dtype == DType::kUInt8 || dtype == DType::kUInt32; }

// Returns the axis, once it is known.
std::optional<int> PackingRules(Solver& s, const CodeLayout& layout, Fact codes, Fact words) {
  s.Require(GroupValues(layout).has_value(), "needs a radix from 2 to 256, and groups that fit ",
            "int64, but has groups of ", layout.group, " in radix ", layout.radix);
  s.Equal(codes.dtype(), DType::kUInt8);
  s.Require(words.dtype(), IsWord, "words of uint8 or uint32");
  s.Equal(codes.rank(), words.rank());
  std::optional<int> axis;
  s.Given(codes.rank(), [&](int rank) {
    axis = s.Axis(layout.axis, rank);
    for (int i = 0; axis && i < rank; ++i) {
      if (i != axis) s.Equal(codes.dim(i), words.dim(i), "equal sizes on axis ", i);
    }
  });
  return axis;
}

Dim WordCount(const CodeLayout& layout, const Dim& codes, DType word) {
  const Dim bits = (codes + (layout.group - 1)) / layout.group * GroupBits(layout);
  return (bits + (BitWidth(word) - 1)) / BitWidth(word);
}

// Calls `f` for each line along the axis, with its offsets in both tensors, its stride and its
// codes.
template <class F>
absl::Status ForEachLine(const Shape& codes, const Shape& words, int64_t axis, const F& f) {
  const int wrapped = WrapAxis(axis, codes.size());
  const AroundAxis around(codes, wrapped);
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    for (int64_t inner = 0; inner < around.inner; ++inner) {
      FRIEZE_TRY(f(outer * around.size * around.inner + inner,
                   outer * words[wrapped] * around.inner + inner, around.inner, around.size));
    }
  }
  return absl::OkStatus();
}

template <class Word>
absl::Status Pack(const CodeLayout& layout, const Call& call) {
  constexpr int kWordBits = 8 * sizeof(Word);
  const int bits = GroupBits(layout);
  std::memset(call.out<Word>(0), 0, call.output(0).byte_size());
  const auto pack = [&](int64_t code_start, int64_t word_start, int64_t stride, int64_t count) {
    const uint8_t* codes = call.in<uint8_t>(0) + code_start;
    Word* words = call.out<Word>(0) + word_start;
    for (int64_t first = 0, at = 0; first < count; first += layout.group, at += bits) {
      uint64_t number = 0;
      for (int64_t i = std::min(first + layout.group, count); i-- > first;) {
        const int code = codes[i * stride];
        if (code >= layout.radix) {
          return InvalidInput("needs codes below ", layout.radix, ", but gets ", code);
        }
        number = number * layout.radix + code;
      }
      for (int64_t bit = at; bit < at + bits; bit += kWordBits - bit % kWordBits) {
        words[bit / kWordBits * stride] |= number >> (bit - at) << (bit % kWordBits);
      }
    }
    return absl::OkStatus();
  };
  return ForEachLine(call.input_shape(0), call.output_shape(0), layout.axis, pack);
}

template <class Word>
absl::Status Unpack(const CodeLayout& layout, const Call& call) {
  constexpr int kWordBits = 8 * sizeof(Word);
  const int bits = GroupBits(layout);
  const uint64_t values = *GroupValues(layout);
  const auto unpack = [&](int64_t code_start, int64_t word_start, int64_t stride, int64_t count) {
    uint8_t* codes = call.out<uint8_t>(0) + code_start;
    const Word* words = call.in<Word>(0) + word_start;
    for (int64_t first = 0, at = 0; first < count; first += layout.group, at += bits) {
      uint64_t number = 0;
      for (int64_t bit = at; bit < at + bits; bit += kWordBits - bit % kWordBits) {
        number |= uint64_t{words[bit / kWordBits * stride]} >> (bit % kWordBits) << (bit - at);
      }
      number &= (uint64_t{1} << bits) - 1;
      if (number >= values) {
        return InvalidInput("needs groups below ", values, ", but gets ", number);
      }
      for (int64_t i = first; i < std::min(first + layout.group, count); ++i) {
        codes[i * stride] = number % layout.radix;
        number /= layout.radix;
      }
    }
    return absl::OkStatus();
  };
  return ForEachLine(call.output_shape(0), call.input_shape(0), layout.axis, unpack);
}

}  // namespace

void PackCodes::Rules(Solver& s) const {
  const Fact codes = s.input(0), words = s.output(0);
  s.Equal(words.dtype(), word);
  s.Given(PackingRules(s, layout, codes, words), [&](int axis) {
    s.Equal(words.dim(axis), WordCount(layout, codes.dim(axis), word), "a word count to match");
  });
}

KernelOr PackCodes::Bind(Binder& /*b*/) const {
  const auto run = word == DType::kUInt8 ? Pack<uint8_t> : Pack<uint32_t>;
  return Kernel::Running([run, layout = layout](const Call& call) { return run(layout, call); });
}

void UnpackCodes::Rules(Solver& s) const {
  const Fact words = s.input(0), count = s.input(1), codes = s.output(0);
  s.Equal(count.rank(), 0);
  const std::optional<int> known_axis = PackingRules(s, layout, codes, words);
  s.Given(known_axis, count.elements(), words.dtype(), [&](int axis, const Dims& n, DType word) {
    if (!s.Require(n[0] >= 0, "needs a count of 0 or more, but gets ", n[0])) return;
    s.Equal(codes.dim(axis), n[0], "as many codes as its count");
    s.Equal(words.dim(axis), WordCount(layout, n[0], word), "just the words that hold ", n[0],
            " codes");
  });
}

KernelOr UnpackCodes::Bind(Binder& b) const {
  const auto run = b.input_dtype(0) == DType::kUInt8 ? Unpack<uint8_t> : Unpack<uint32_t>;
  return Kernel::Running([run, layout = layout](const Call& call) { return run(layout, call); });
}

bool DecodeGguf::Knows(std::string_view format) {
  return kernels::FindGgufFormat(format) != nullptr;
}

void DecodeGguf::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  const kernels::GgufFormat& block = *kernels::FindGgufFormat(format);
  const int64_t size = CheckedSize(shape).value_or(-1);
  if (!s.Require(size >= 0 && !shape.empty() && shape.back() % block.elements == 0,
                 "needs a shape whose rows are whole blocks of ", block.elements, ", but has ",
                 shape)) {
    return;
  }
  s.Equal(x.dtype(), DType::kUInt8);
  s.Equal(x.rank(), 1);
  s.Equal(x.dim(0), size / block.elements * block.bytes, "just the bytes of ", shape, " in ",
          format);
  s.Equal(y.dtype(), DType::kFloat32);
  s.Equal(y.shape(), Dims(shape.begin(), shape.end()));
}

KernelOr DecodeGguf::Bind(Binder& /*b*/) const {
  return Kernel::Running([block = *kernels::FindGgufFormat(format)](const Call& call) {
    for (int64_t i = 0; i < call.input(0).size() / block.bytes; ++i) {
      block.decode(call.in<uint8_t>(0) + i * block.bytes, block.elements,
                   call.out<float>(0) + i * block.elements);
    }
    return absl::OkStatus();
  });
}

}  // namespace frieze
