#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "core/half.h"
#include "inference/binder.h"
#include "inference/evaluate.h"
#include "inference/solver.h"
#include "kernels/gather.h"
#include "kernels/nibble_weights.h"
#include "ops/block_quantized.h"
#include "ops/cast.h"

namespace frieze {
namespace {

constexpr int kIndices = 1, kScales = 2, kZeros = 3;

using Meanings = std::array<float, 256>;
using Bytes = std::vector<uint8_t>;

bool IsQuantized(DType t) { return t == DType::kInt8 || t == DType::kUInt8 || IsNarrow(t); }

bool FitsNibble(DType t) {
  return t == DType::kInt4 || t == DType::kUInt4 || t == DType::kInt2 || t == DType::kUInt2 ||
         t == DType::kFloat4E2M1;
}

// The bits of each field, as an input of this dtype comes.
int64_t FieldBits(const BlockGather& op, DType dtype) {
  return dtype == DType::kUInt8 && op.uint8_bits != 0 ? op.uint8_bits : 8;
}

// The number that each byte stands for.
absl::StatusOr<Meanings> MeaningsOf(DType dtype) {
  Meanings meanings = {};
  FRIEZE_ASSIGN(Tensor bytes, AllocateTensor(dtype, Shape{std::ssize(meanings)}));
  std::iota(MutableData<uint8_t>(bytes), MutableData<uint8_t>(bytes) + bytes.size(), uint8_t{0});
  const std::optional<Value> inputs[] = {Value(bytes)};
  FRIEZE_ASSIGN(const std::vector<Value> floats, Evaluate(Cast{DType::kFloat32}, inputs, 1));
  std::copy_n(Data<float>(floats[0].tensor()), meanings.size(), meanings.begin());
  return meanings;
}

absl::StatusOr<Bytes> TwoToAByte(const Weight& table) {
  Bytes packed(DivideUp(table.size(), 2));
  FRIEZE_TRY(table.Stream(2, [&](int64_t first, int64_t count, const void* piece) {
    const auto* bytes = static_cast<const uint8_t*>(piece);
    for (int64_t i = 0; i < count; ++i) packed[(first + i) / 2] |= (bytes[i] & 0xF) << i % 2 * 4;
  }));
  return packed;
}

// Reads the table of one call. Shapes and positions count fields.
class TableReader {
 public:
  TableReader(const BlockGather& op, const Call& call, const Meanings& meanings,
              const Bytes* packed)
      : call_(call),
        meanings_(meanings),
        bits_(FieldBits(op, call.input(0).dtype())),
        table_(packed ? packed->data() : call.in<uint8_t>(0)),
        table_bits_(packed ? 4 : bits_),
        shape_(Unpacked(call.input_shape(0))),
        zeros_shape_(call.has_input(kZeros) ? Unpacked(call.input_shape(kZeros)) : Shape()),
        block_axis_(WrapAxis(op.block_axis, shape_.size())),
        block_(op.block != 0 ? op.block : shape_[block_axis_]),
        default_zero_(op.uint8_bits != 0 && call.input(0).dtype() == DType::kUInt8
                          ? static_cast<float>(1 << (bits_ - 1))
                          : 0) {}

  const Shape& shape() const { return shape_; }

  // Dequantises the elements [begin, end).
  void Read(int64_t begin, int64_t end, float* out) const {
    const bool has_runs = block_axis_ + 1 == std::ssize(shape_);
    while (begin < end) {
      const int64_t along = begin % shape_.back();
      const int64_t run =
          has_runs ? std::min({end - begin, block_ - along % block_, shape_.back() - along}) : 1;
      const float scale = Scale(begin), zero = Zero(begin);
      for (int64_t i = 0; i < run; ++i) {
        *out++ = (meanings_[kernels::Field(table_, begin++, table_bits_)] - zero) * scale;
      }
    }
  }

 private:
  Shape Unpacked(Shape shape) const {
    shape.back() *= 8 / bits_;
    return shape;
  }

  // The position of an element's block, among the scales or the zero points.
  int64_t BlockOf(int64_t element, const Shape& among) const {
    const Shape& blocks = call_.input_shape(kScales);
    int64_t position = 0, stride = 1;
    for (int64_t axis = std::ssize(shape_) - 1; axis >= 0; --axis) {
      const int64_t i = element % shape_[axis];
      if (blocks[axis] != 1) position += (axis == block_axis_ ? i / block_ : i) * stride;
      element /= shape_[axis];
      stride *= among[axis];
    }
    return position;
  }

  float Scale(int64_t element) const {
    const Tensor& scales = call_.input(kScales);
    const int64_t i = BlockOf(element, scales.shape());
    if (!IsHalf(scales.dtype())) return Data<float>(scales)[i];
    float scale = 0;
    WidenHalves(scales.dtype(), Data<uint16_t>(scales) + i, 1, &scale);
    return scale;
  }

  float Zero(int64_t element) const {
    const auto* zeros = call_.in<uint8_t>(kZeros);
    if (zeros == nullptr) return default_zero_;
    return meanings_[kernels::Field(zeros, BlockOf(element, zeros_shape_), bits_)];
  }

  const Call& call_;
  const Meanings& meanings_;
  int64_t bits_;
  const uint8_t* table_;
  int64_t table_bits_;
  Shape shape_, zeros_shape_;
  int block_axis_;
  int64_t block_;
  float default_zero_;
};

absl::Status GatherBlocks(const BlockGather& op, const TableReader& table, const Call& call) {
  const AroundAxis around(table.shape(), WrapAxis(op.axis, table.shape().size()));
  FRIEZE_ASSIGN(std::vector<int64_t> rows, ToInts(call.input(kIndices)));
  const int64_t picks = std::ssize(rows);
  if (!op.zero_outside) {
    FRIEZE_TRY(kernels::FindRows(call.input(kIndices), picks, Ints(&around.size, 1), true,
                                 rows.data(), call.workers()));
  }
  constexpr int64_t kLeastToShare = 4096;
  const int64_t grain = DivideUp(kLeastToShare, around.inner);
  call.workers().ForRanges(around.outer * picks, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      float* const out = call.out<float>(0) + i * around.inner;
      const int64_t index = rows[i % picks], row = index < 0 ? index + around.size : index;
      if (row < 0 || row >= around.size) {
        std::fill_n(out, around.inner, 0.0f);
        continue;
      }
      const int64_t first = (i / picks * around.size + row) * around.inner;
      table.Read(first, first + around.inner, out);
    }
  });
  return absl::OkStatus();
}

}  // namespace

void BlockGather::Rules(Solver& s) const {
  const Fact table = s.input(0), indices = s.input(kIndices), y = s.output(0);
  const Fact scales = s.input(kScales), zeros = s.optional_input(kZeros);
  s.Equal(y.dtype(), DType::kFloat32);
  s.Require(table.dtype(), IsQuantized, "a table of 8 bits or fewer");
  s.Require(indices.dtype(), IsInteger, "integer indices");
  s.Require(scales.dtype(), FitsFloat32, "scales of 16 or 32 bits");
  s.Equal(zeros.dtype(), table.dtype());
  s.Equal(scales.rank(), table.rank());
  s.Equal(zeros.rank(), table.rank());
  s.Given(table.dtype(), table.shape(), [&](DType dtype, Dims dims) {
    const int rank = static_cast<int>(dims.size());
    const std::optional<int> along = s.Axis(axis, rank), blocked = s.Axis(block_axis, rank);
    if (!along || !blocked) return;
    const int64_t per_byte = 8 / FieldBits(*this, dtype);
    dims.back() *= per_byte;
    for (int i = 0; i < rank; ++i) {
      const Dim count = scales.dim(i);
      if (i == *blocked) {
        s.Equal(count, block == 0 ? Dim(1) : CeilDiv(dims[i], block), "a scale for each block");
      } else {
        s.Require(count == dims[i] || count == 1, "needs 1 or ", dims[i], " scales on axis ", i,
                  ", but gets ", count);
      }
      if (!zeros.present()) continue;
      s.Equal(zeros.dim(i), i + 1 == rank ? CeilDiv(count, per_byte) : count,
              "a zero point for each scale on axis ", i);
    }
    if (!zero_outside) s.RequireIndices(indices, dims[*along], true);
    s.Given(indices.shape(), [&](const Dims& picks) {
      dims.insert(dims.erase(dims.begin() + *along), picks.begin(), picks.end());
      s.Equal(y.shape(), dims);
    });
  });
}

KernelOr BlockGather::Bind(Binder& b) const {
  FRIEZE_ASSIGN(const Meanings meanings, MeaningsOf(b.input_dtype(0)));
  std::shared_ptr<const Bytes> packed;
  if (b.constant(0) && FitsNibble(b.input_dtype(0))) {
    FRIEZE_ASSIGN(packed, b.Pack<Bytes>(0, "two to a byte", TwoToAByte));
  }
  return Kernel::Running([op = *this, meanings, packed](const Call& call) {
    return GatherBlocks(op, TableReader(op, call, meanings, packed.get()), call);
  });
}

}  // namespace frieze
