#include "ops/codecs.h"

#include "inference/binder.h"
#include "inference/solver.h"
#include "kernels/codecs.h"
#include "kernels/rasters.h"

namespace frieze {
namespace {

bool IsSample(DType dtype) { return dtype == DType::kUInt8 || dtype == DType::kUInt16; }

absl::StatusOr<Tensor> DecodeRgb(std::string_view bytes) {
  if (bytes.starts_with("BM")) return kernels::DecodeBmp(bytes);
  if (kernels::IsPnm(bytes)) return kernels::DecodePnm(bytes);
  FRIEZE_ASSIGN(kernels::Picture picture,
                kernels::DecodePicture(bytes, {.channels = 3, .accurate_dct = true}));
  return std::move(picture.pixels);
}

absl::StatusOr<Tensor> InFormat(Tensor rgb, DecodeBytes::Format format) {
  uint8_t* x = MutableData<uint8_t>(rgb);
  for (int64_t i = 0; format == DecodeBytes::kBgr && i < rgb.size(); i += 3) {
    std::swap(x[i], x[i + 2]);
  }
  if (format != DecodeBytes::kGrey) return rgb;
  FRIEZE_ASSIGN(Tensor grey,
                AllocateTensor(DType::kUInt8, Shape{rgb.shape()[0], rgb.shape()[1], 1}));
  for (uint8_t& y : std::span(MutableData<uint8_t>(grey), grey.size())) {
    // 0.299, 0.587 and 0.114, in 16 bits.
    y = static_cast<uint8_t>((19595 * x[0] + 38470 * x[1] + 7471 * x[2] + 0x8000) >> 16);
    x += 3;
  }
  return grey;
}

}  // namespace

void DecodePicture::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kString);
  s.Equal(x.rank(), 0);
  s.Equal(y.dtype(), decoding.dtype);
  s.Require(IsSample(decoding.dtype) || decoding.dtype == DType::kFloat32,
            "gives uint8, uint16 or float32, but not ", Name(decoding.dtype));
  const Dim height = s.DataDependent(INT32_MAX), width = s.DataDependent(INT32_MAX);
  const Dim channels = decoding.channels > 0 ? Dim(decoding.channels) : s.DataDependent(4);
  s.Equal(y.shape(), Dims{height, width, channels});
}

KernelOr DecodePicture::Bind(Binder& /*b*/) const {
  return Kernel::Making([op = *this](const Call& call) -> absl::Status {
    FRIEZE_ASSIGN(kernels::Picture picture,
                  kernels::DecodePicture(*call.in<std::string>(0), op.decoding));
    call.Give(0, std::move(picture.pixels));
    return absl::OkStatus();
  });
}

void DecodeBytes::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kUInt8);
  s.Equal(x.rank(), 1);
  s.Equal(y.dtype(), DType::kUInt8);
  const Dim height = s.DataDependent(INT32_MAX), width = s.DataDependent(INT32_MAX);
  s.Equal(y.shape(), Dims{height, width, format == kGrey ? 1 : 3});
}

KernelOr DecodeBytes::Bind(Binder& /*b*/) const {
  return Kernel::Making([format = format](const Call& call) -> absl::Status {
    absl::StatusOr<Tensor> rgb = DecodeRgb({call.in<char>(0), call.input(0).byte_size()});
    if (!rgb.ok() && CodeOf(rgb.status()) == ErrorCode::kInvalidInput) {
      rgb = AllocateTensor(DType::kUInt8, Shape{0, 0, 3});
    }
    FRIEZE_TRY(rgb.status());
    FRIEZE_ASSIGN(Tensor pixels, InFormat(*std::move(rgb), format));
    call.Give(0, std::move(pixels));
    return absl::OkStatus();
  });
}

void EncodePng::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Require(x.dtype(), IsSample, "uint8 or uint16");
  s.Equal(y.dtype(), DType::kString);
  s.Given(x.shape(), [&](const Dims& dims) {
    if (!s.Require(dims.size() >= 3, "needs rank 3 or more, but gets ", dims)) return;
    s.Require(dims.back() >= 1 && dims.back() <= 4, "needs 1 to 4 channels, but gets ",
              dims.back());
    s.Equal(y.shape(), Dims(dims.begin(), dims.end() - 3));
  });
}

KernelOr EncodePng::Bind(Binder& /*b*/) const {
  return Kernel::Running([op = *this](const Call& call) -> absl::Status {
    Tensor picture;
    TensorAccess::Describe(picture, call.input(0).dtype(), Ints(call.input_shape(0)).last(3));
    for (int64_t i = 0; i < call.output(0).size(); ++i) {
      TensorAccess::Point(picture, call.in<char>(0) + i * picture.byte_size());
      FRIEZE_ASSIGN(call.out<std::string>(0)[i], kernels::EncodePng(picture, op.level));
    }
    return absl::OkStatus();
  });
}

}  // namespace frieze
