#include "kernels/codecs.h"

#include <png.h>

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <cstdio>
#include <cstring>

// These need <cstdio> before them, and the second needs the first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "core/budget.h"
#include "core/memory.h"
#include "core/tensors.h"

namespace frieze::kernels {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kJpegSignature = "\xff\xd8\xff";
constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1a\n";
constexpr std::string_view kExifSignature = "Exif\0\0"sv;
constexpr struct {
  size_t at;
  std::string_view signature;
  std::string_view name;
} kOtherFormats[] = {
    {0, "GIF8", "GIF"},     {0, "BM", "BMP"},         {8, "WEBP", "WebP"},
    {0, "II*\0"sv, "TIFF"}, {0, "MM\0*"sv, "TIFF"},   {0, "II+\0"sv, "TIFF"},
    {0, "MM\0+"sv, "TIFF"}, {4, "jP  ", "JPEG 2000"}, {0, "\xff\x4f\xff\x51", "JPEG 2000"}};
constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr bool kLittleEndian = std::endian::native == std::endian::little;

// A few bytes can claim a picture of any size, or a progressive one of any number of passes.
constexpr int64_t kMaxPixels = int64_t{1} << 28;
constexpr int kMaxScans = 500;
// libpng's own default, which keeps small the rows that it allocates.
constexpr int64_t kMaxPngSide = 1'000'000;

// Both libraries report an error by calling a function that must not return.
class Trap {
 public:
  explicit Trap(const char* task) : task_(task) {}

  // A failure jumps out of `calls`, so they hold nothing that has a destructor.
  absl::Status Run(absl::FunctionRef<void()> calls) {
    if (setjmp(landing_) != 0) return InvalidInput("cannot ", task_, ": ", message_);
    calls();
    return absl::OkStatus();
  }

  [[noreturn]] void Spring(const char* message) {
    message_ = message;
    std::longjmp(landing_, 1);
  }

 private:
  const char* task_;
  std::string message_;
  std::jmp_buf landing_ = {};
};

absl::Status CheckSize(int64_t height, int64_t width) {
  if (height * width <= kMaxPixels) return absl::OkStatus();
  return NotSupported("cannot decode a picture of ", width, "x", height, ": the limit is ",
                      kMaxPixels, " pixels");
}

template <class To, class From, class F>
absl::StatusOr<Tensor> Converted(const Tensor& from, const F& convert) {
  FRIEZE_ASSIGN(Tensor to, AllocateTensor(DTypeOf<To>(), from.shape()));
  std::transform(Data<From>(from), Data<From>(from) + from.size(), MutableData<To>(to), convert);
  return to;
}

// ---- JPEG.

[[noreturn]] void OnJpegError(j_common_ptr jpeg) {
  char message[JMSG_LENGTH_MAX];
  jpeg->err->format_message(jpeg, message);
  static_cast<Trap*>(jpeg->client_data)->Spring(message);
}

// After these warnings libjpeg would make up pixels. The others are harmless.
void OnJpegWarning(j_common_ptr jpeg, int /*level*/) {
  const int code = jpeg->err->msg_code;
#ifdef D_ARITH_CODING_SUPPORTED
  if (code == JWRN_ARITH_BAD_CODE) OnJpegError(jpeg);
#endif
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    OnJpegError(jpeg);
  }
}

void OnJpegProgress(j_common_ptr jpeg) {
  if (reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number > kMaxScans) {
    static_cast<Trap*>(jpeg->client_data)->Spring("it has too many scans");
  }
}

// Of a picture that comes in several scans, libjpeg holds every coefficient, however far it
// shrinks.
size_t CoefficientBytes(const jpeg_decompress_struct& jpeg) {
  size_t blocks = 0;
  for (int i = 0; i < jpeg.num_components; ++i) {
    blocks += size_t{jpeg.comp_info[i].width_in_blocks} * jpeg.comp_info[i].height_in_blocks;
  }
  return blocks * sizeof(JBLOCK);
}

// Adobe's programs store the inks inverted.
absl::StatusOr<Tensor> FromCmyk(const Tensor& inks, bool inverted, int channels) {
  FRIEZE_ASSIGN(Tensor pixels,
                AllocateTensor(DType::kUInt8, Shape{inks.shape()[0], inks.shape()[1], channels}));
  uint8_t* out = MutableData<uint8_t>(pixels);
  for (int64_t i = 0; i < inks.size(); i += 4) {
    const uint8_t* ink = Data<uint8_t>(inks) + i;
    const auto clear = [&](int k) { return inverted ? ink[k] : 255 - ink[k]; };
    const auto light = [&](int k) { return static_cast<uint8_t>(clear(k) * clear(3) / 255); };
    if (channels == 1) {
      *out++ = static_cast<uint8_t>((299 * light(0) + 587 * light(1) + 114 * light(2)) / 1000);
    } else {
      for (int k = 0; k < channels; ++k) *out++ = k < 3 ? light(k) : 255;
    }
  }
  return pixels;
}

absl::StatusOr<Picture> DecodeJpeg(std::string_view bytes, const Decoding& decoding) {
  Trap trap("decode a JPEG");
  jpeg_error_mgr errors = {};
  jpeg_progress_mgr progress = {};
  jpeg_decompress_struct jpeg = {};
  jpeg.err = jpeg_std_error(&errors);
  jpeg.client_data = &trap;
  errors.error_exit = OnJpegError;
  errors.emit_message = OnJpegWarning;
  progress.progress_monitor = OnJpegProgress;
  const absl::Cleanup destroy = [&] { jpeg_destroy_decompress(&jpeg); };
  FRIEZE_TRY(trap.Run([&] {
    jpeg_create_decompress(&jpeg);
    jpeg.progress = &progress;
    jpeg_mem_src(&jpeg, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    jpeg_save_markers(&jpeg, kExifMarker, UINT16_MAX);
    jpeg_read_header(&jpeg, TRUE);
  }));
  FRIEZE_TRY(CheckSize(jpeg.image_height, jpeg.image_width));

  Picture picture;
  for (auto* marker = jpeg.marker_list; marker && picture.exif.empty(); marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifSignature)) picture.exif = data.substr(kExifSignature.size());
  }

  const int channels = decoding.channels > 0 ? decoding.channels : jpeg.num_components == 1 ? 1 : 3;
  const bool inks = jpeg.out_color_space == JCS_CMYK;
  if (!inks) {
    jpeg.out_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_EXT_RGBA;
  }
  jpeg.scale_num = 1;
  jpeg.scale_denom = decoding.shrink;
  jpeg.dct_method = decoding.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
  jpeg.do_fancy_upsampling = decoding.smooth_chroma ? TRUE : FALSE;
  size_t held_bytes = 0;
  FRIEZE_TRY(trap.Run([&] {
    jpeg_calc_output_dimensions(&jpeg);
    if (jpeg_has_multiple_scans(&jpeg)) held_bytes = CoefficientBytes(jpeg);
  }));

  Charge held;
  FRIEZE_TRY(CheckFitsInMemory(held_bytes));
  FRIEZE_TRY(held.Add(held_bytes));
  const Shape shape = {jpeg.output_height, jpeg.output_width, jpeg.output_components};
  FRIEZE_ASSIGN(picture.pixels, AllocateTensor(DType::kUInt8, shape));
  FRIEZE_TRY(trap.Run([&] {
    jpeg_start_decompress(&jpeg);
    for (int64_t y = 0; y < shape[0]; ++y) {
      uint8_t* row = MutableData<uint8_t>(picture.pixels) + y * shape[1] * shape[2];
      jpeg_read_scanlines(&jpeg, &row, 1);
    }
  }));
  if (inks) {
    FRIEZE_ASSIGN(picture.pixels, FromCmyk(picture.pixels, jpeg.saw_Adobe_marker != 0, channels));
  }
  if (decoding.dtype == DType::kUInt16) {
    FRIEZE_ASSIGN(picture.pixels, Converted<uint16_t, uint8_t>(picture.pixels, [](uint8_t x) {
                    return static_cast<uint16_t>(x << 8);
                  }));
  } else if (decoding.dtype == DType::kFloat32) {
    FRIEZE_ASSIGN(picture.pixels, Converted<float, uint8_t>(
                                      picture.pixels, [](float x) { return x * (1.0F / 255); }));
  }
  return picture;
}

// ---- PNG.

[[noreturn]] void OnPngError(png_structp png, const char* message) {
  static_cast<Trap*>(png_get_error_ptr(png))->Spring(message);
}

void OnPngWarning(png_structp /*png*/, const char* /*message*/) {}

void ReadPngBytes(png_structp png, png_bytep out, size_t count) {
  std::string_view& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, "the file is cut short");
  std::memcpy(out, rest.data(), count);
  rest.remove_prefix(count);
}

void WritePngBytes(png_structp png, png_bytep bytes, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), count);
}

// Or else libpng would inflate and keep up to a thousand texts, of 8 MB each.
void SkipTexts(png_structp png) {
  constexpr png_byte kChunks[] = "tEXt\0zTXt\0iTXt";
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, kChunks, 3);
}

void AskForPixels(png_structp png, png_infop info, int channels, bool wide) {
  const int type = png_get_color_type(png, info);
  const bool keyed = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (channels == 0) {
    channels = type != PNG_COLOR_TYPE_PALETTE ? png_get_channels(png, info) : keyed ? 4 : 3;
  }
  png_set_expand(png);
  if (wide) {
    png_set_expand_16(png);
    if (kLittleEndian) png_set_swap(png);
  } else {
    png_set_strip_16(png);
  }
  if (channels % 2 == 1) {
    png_set_strip_alpha(png);
  } else if (!keyed && (type & PNG_COLOR_MASK_ALPHA) == 0) {
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  }
  const bool colored = (type & PNG_COLOR_MASK_COLOR) != 0;
  if (colored && channels < 3) png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, 29900, 58700);
  if (!colored && channels >= 3) png_set_gray_to_rgb(png);
}

absl::StatusOr<Picture> DecodePng(std::string_view bytes, const Decoding& decoding) {
  Trap trap("decode a PNG");
  png_structp png = nullptr;
  png_infop info = nullptr;
  const absl::Cleanup destroy = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  FRIEZE_TRY(trap.Run([&] {
    png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &trap, OnPngError, OnPngWarning);
    info = png_create_info_struct(png);
    if (info == nullptr) trap.Spring("libpng cannot start");
    png_set_read_fn(png, &bytes, ReadPngBytes);
    // Past its own limits, libpng would only call the header invalid.
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    SkipTexts(png);
    png_read_info(png, info);
  }));
  const int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
  FRIEZE_TRY(CheckSize(height, width));
  if (std::max(height, width) > kMaxPngSide) {
    return NotSupported("cannot decode a PNG of ", width, "x", height, ": the limit is ",
                        kMaxPngSide, " pixels a side");
  }

  const bool wide = decoding.dtype != DType::kUInt8;
  int passes = 0;
  FRIEZE_TRY(trap.Run([&] {
    AskForPixels(png, info, decoding.channels, wide);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  }));
  Picture picture;
  FRIEZE_ASSIGN(picture.pixels, AllocateTensor(wide ? DType::kUInt16 : DType::kUInt8,
                                               Shape{height, width, png_get_channels(png, info)}));
  const size_t row_bytes = png_get_rowbytes(png, info);
  if (row_bytes * height != picture.pixels.byte_size()) {
    return Internal("gets rows of ", row_bytes, " bytes from libpng for ", picture.pixels.shape());
  }
  FRIEZE_TRY(trap.Run([&] {
    for (int64_t i = 0; i < passes * height; ++i) {
      png_read_row(png, MutableData<uint8_t>(picture.pixels) + i % height * row_bytes, nullptr);
    }
    png_read_end(png, info);
  }));

  png_uint_32 exif_size = 0;
  png_bytep exif = nullptr;
  if (png_get_eXIf_1(png, info, &exif_size, &exif) != 0) {
    picture.exif.assign(reinterpret_cast<char*>(exif), exif_size);
  }
  if (decoding.dtype == DType::kFloat32) {
    FRIEZE_ASSIGN(picture.pixels, Converted<float, uint16_t>(
                                      picture.pixels, [](float x) { return x * (1.0F / 65535); }));
  }
  return picture;
}

}  // namespace

bool IsPicture(std::string_view bytes) {
  return bytes.starts_with(kJpegSignature) || bytes.starts_with(kPngSignature);
}

absl::StatusOr<Picture> DecodePicture(std::string_view bytes, const Decoding& decoding) {
  if (bytes.starts_with(kJpegSignature)) return DecodeJpeg(bytes, decoding);
  if (bytes.starts_with(kPngSignature)) return DecodePng(bytes, decoding);
  for (const auto& [at, signature, format] : kOtherFormats) {
    if (bytes.size() >= at && bytes.substr(at).starts_with(signature)) {
      return NotSupported("cannot decode a ", format, "; convert it to JPEG or PNG");
    }
  }
  return InvalidInput("cannot decode ", bytes.size(), " bytes that are neither a JPEG nor a PNG");
}

absl::StatusOr<std::string> EncodePng(const Tensor& pixels, int level) {
  constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                            PNG_COLOR_TYPE_RGB_ALPHA};
  const Shape& shape = pixels.shape();
  if (pixels.size() == 0 || std::max(shape[0], shape[1]) > kMaxPngSide) {
    return InvalidInput("cannot encode a PNG of ", shape[1], "x", shape[0], " pixels");
  }
  Trap trap("encode a PNG");
  png_structp png = nullptr;
  png_infop info = nullptr;
  const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
  std::string bytes;
  FRIEZE_TRY(trap.Run([&] {
    png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &trap, OnPngError, OnPngWarning);
    info = png_create_info_struct(png);
    if (info == nullptr) trap.Spring("libpng cannot start");
    png_set_write_fn(png, &bytes, WritePngBytes, [](png_structp /*png*/) {});
    png_set_compression_level(png, level);
    png_set_compression_mem_level(png, 9);  // The most that zlib has.
    png_set_IHDR(png, info, static_cast<png_uint_32>(shape[1]), static_cast<png_uint_32>(shape[0]),
                 BitWidth(pixels.dtype()), kTypes[shape[2] - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    if (kLittleEndian) png_set_swap(png);
    for (int64_t y = 0; y < shape[0]; ++y) {
      png_write_row(png, Data<uint8_t>(pixels) + y * png_get_rowbytes(png, info));
    }
    png_write_end(png, nullptr);
  }));
  return bytes;
}

}  // namespace frieze::kernels
