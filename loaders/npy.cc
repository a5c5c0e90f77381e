#include "loaders/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/half.h"
#include "core/narrow.h"
#include "core/tensors.h"
#include "core/unicode.h"
#include "loaders/payload.h"

namespace frieze {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

constexpr std::pair<std::string_view, DType> kCodes[] = {
    {"b1", DType::kBool},      {"i1", DType::kInt8},        {"i2", DType::kInt16},
    {"i4", DType::kInt32},     {"i8", DType::kInt64},       {"u1", DType::kUInt8},
    {"u2", DType::kUInt16},    {"u4", DType::kUInt32},      {"u8", DType::kUInt64},
    {"f2", DType::kFloat16},   {"f4", DType::kFloat32},     {"f8", DType::kFloat64},
    {"c8", DType::kComplex64}, {"c16", DType::kComplex128}, {"V2", DType::kBFloat16},
};

struct Header {
  DType dtype = DType::kFloat32;
  int64_t item_bytes = 0;
  int word_bytes = 1;  // The unit that has a byte order. In a string, 4 means UTF-32.
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape = {};
};

std::string_view TrimLeft(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

// The rest of the dict, from the value of `key` on.
std::string_view ValueOf(std::string_view dict, std::string_view key) {
  const size_t start = dict.find(key);
  if (start == std::string_view::npos) return {};
  return TrimLeft(TrimLeft(dict.substr(start + key.size()), "'\" "), ": ");
}

// Takes a number from the front of `text`.
std::optional<int64_t> TakeNumber(std::string_view& text) {
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(stop - text.data());
  return number;
}

// `text` starts with a quoted code such as '<f4', or with the list of a structured dtype.
absl::Status ParseDescr(std::string_view text, Header& header) {
  if (text.starts_with('[')) {
    // TensorFlow's quantised types are structures of one field: [('qint8', '|i1')].
    const size_t comma = text.find(',');
    if (comma >= text.find(']') || text.find('(', comma) < text.find(']') ||
        !text.starts_with("[('q")) {
      return NotSupported("has a structured dtype; save each field as an array of its own");
    }
    text = TrimLeft(text.substr(comma), ", ");
  }
  text = TrimLeft(text, "'\"");
  const std::string_view descr = text.substr(0, text.find_first_of("'\""));
  header.big_endian = descr.starts_with('>');
  const std::string_view code = TrimLeft(descr, "<>|=");
  if (code.starts_with('O')) {
    return InvalidModel("holds Python objects, which are pickled and unsafe to read; convert the ",
                        "array with astype(str), astype(bytes) or a numeric dtype");
  }
  if (code.starts_with('S') || code.starts_with('U')) {
    std::string_view digits = code.substr(1);
    const int64_t length = TakeNumber(digits).value_or(0);
    if (length > 0 && length <= INT32_MAX && digits.empty()) {
      header.dtype = DType::kString;
      header.word_bytes = code[0] == 'U' ? 4 : 1;
      header.item_bytes = length * header.word_bytes;
      return absl::OkStatus();
    }
  }
  for (const auto& [known, dtype] : kCodes) {
    if (code != known) continue;
    header.dtype = dtype;
    header.item_bytes = static_cast<int64_t>(ElementBytes(dtype));
    header.word_bytes = static_cast<int>(header.item_bytes / (IsComplex(dtype) ? 2 : 1));
    return absl::OkStatus();
  }
  if (code == "V1" || code == "f1") {
    return NotSupported("holds a dtype of ml_dtypes, which a .npy file does not name; ",
                        "save the array as an ONNX tensor, in a .pb file");
  }
  return NotSupported("has the NumPy dtype ", Quoted{descr}, ", which is not supported");
}

absl::StatusOr<Header> ParseHeader(std::string_view dict) {
  const std::string_view descr = ValueOf(dict, "descr"), order = ValueOf(dict, "fortran_order");
  std::string_view sizes = ValueOf(dict, "shape");
  Header header = {.fortran_order = order.starts_with("True")};
  if (descr.empty() || !sizes.starts_with('(') ||
      !(header.fortran_order || order.starts_with("False"))) {
    return InvalidModel("has a damaged header");
  }
  FRIEZE_TRY(ParseDescr(descr, header));
  // Python 2 wrote an L after a long.
  for (sizes = TrimLeft(sizes, "( "); !sizes.starts_with(')'); sizes = TrimLeft(sizes, "L, ")) {
    const std::optional<int64_t> size = TakeNumber(sizes);
    if (!size) return InvalidModel("has a damaged shape in its header");
    header.shape.push_back(*size);
  }
  return header;
}

// Takes the header's length from `left`.
absl::StatusOr<Header> ReadHeader(int64_t& left, ReadBytes read) {
  const auto take = [&](int64_t size) -> absl::StatusOr<std::string> {
    if (size > left) return InvalidModel("is cut short within its header");
    left -= size;
    std::string bytes(size, '\0');
    FRIEZE_TRY(read(size, bytes.data()));
    return bytes;
  };
  FRIEZE_ASSIGN(const std::string start, take(kMagic.size() + 2));
  if (!start.starts_with(kMagic)) return InvalidModel("is not a NumPy array");
  const int version = static_cast<uint8_t>(start[kMagic.size()]);
  if (version < 1 || version > 3) return NotSupported("is in version ", version, " of the format");
  FRIEZE_ASSIGN(const std::string length_bytes, take(version == 1 ? 2 : 4));
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > 1 << 20) return InvalidModel("has a damaged header");
  FRIEZE_ASSIGN(const std::string dict, take(length));
  return ParseHeader(dict);
}

absl::Status ReadWords(const Header& header, int64_t size, ReadBytes read, char* out) {
  FRIEZE_TRY(read(size, out));
  if (!header.big_endian) return absl::OkStatus();
  for (char* word = out; word < out + size; word += header.word_bytes) {
    std::reverse(word, word + header.word_bytes);
  }
  return absl::OkStatus();
}

// Each string is padded with NULs to the length of the longest.
absl::Status ReadStrings(const Header& header, ReadBytes read, Tensor& tensor) {
  FRIEZE_ASSIGN(Tensor block,
                AllocateTensor(DType::kUInt8, Shape{tensor.size(), header.item_bytes}));
  FRIEZE_TRY(ReadWords(header, block.size(), read, MutableData<char>(block)));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    std::string& text = MutableData<std::string>(tensor)[i];
    if (header.word_bytes == 1) {
      text.assign(Data<char>(block) + i * header.item_bytes, header.item_bytes);
    } else {
      const size_t length = header.item_bytes / 4;
      text = ToUtf8({Data<char32_t>(block) + i * length, length});
    }
    text.erase(text.find_last_not_of('\0') + 1);
    text.shrink_to_fit();
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> FromFortranOrder(const Tensor& columns) {
  const Shape& shape = columns.shape();
  FRIEZE_ASSIGN(Tensor rows, AllocateTensor(columns.dtype(), shape));
  const std::vector<int64_t> strides = Strides(shape);
  DispatchByWidth(columns.dtype(), [&]<class T>() {
    std::vector<int64_t> index(shape.size());
    int64_t position = 0;
    for (int64_t i = 0; i < columns.size(); ++i) {
      MutableData<T>(rows)[position] = Data<T>(columns)[i];
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        position += strides[axis];
        if (++index[axis] < shape[axis]) break;
        position -= std::exchange(index[axis], 0) * strides[axis];
      }
    }
  });
  return rows;
}

std::string HeaderBytes(std::string_view descr, const Shape& shape) {
  std::string dict = Cat("{'descr': '", descr, "', 'fortran_order': False, 'shape': (");
  for (size_t i = 0; i < shape.size(); ++i) dict += Cat(i == 0 ? "" : ", ", shape[i]);
  dict += shape.size() == 1 ? ",), }" : "), }";
  // The elements start at a multiple of 64 bytes.
  constexpr int64_t kBefore = kMagic.size() + 4;
  dict.resize(RoundUp(kBefore + static_cast<int64_t>(dict.size()) + 1, 64) - kBefore, ' ');
  dict.back() = '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(dict.size() & 255),
                                          static_cast<char>(dict.size() >> 8)};
  return Cat(kMagic, version_and_length, dict);
}

template <class Text>
absl::StatusOr<NpyBytes> EncodeStrings(std::string_view kind, std::span<const Text> strings,
                                       const Shape& shape) {
  using Letter = typename Text::value_type;
  int64_t length = 1;
  for (const Text& text : strings) length = std::max<int64_t>(length, text.size());
  const Shape block_shape = {Product(shape), length, sizeof(Letter)};
  FRIEZE_ASSIGN(Tensor block, AllocateTensor(DType::kUInt8, block_shape));
  Letter* out = MutableData<Letter>(block);
  for (const Text& text : strings) {
    out = std::fill_n(std::copy(text.begin(), text.end(), out), length - text.size(), Letter());
  }
  return NpyBytes{HeaderBytes(Cat(kind, length), shape), std::move(block)};
}

absl::StatusOr<NpyBytes> EncodeStrings(const Tensor& tensor) {
  const std::span<const std::string> strings = tensor.values<std::string>();
  std::vector<std::u32string> wide;
  for (const std::string& text : strings) {
    std::optional<std::u32string> letters = FromUtf8(text);
    if (!letters) return EncodeStrings("|S", strings, tensor.shape());
    wide.push_back(*std::move(letters));
  }
  return EncodeStrings<std::u32string>("<U", wide, tensor.shape());
}

template <class T>
Tensor Widened(const Tensor& narrow) {
  const std::vector<double> values = *ToDoubles(narrow);
  return Reshaped(VectorTensor(std::vector<T>(values.begin(), values.end())), narrow.shape());
}

}  // namespace

absl::StatusOr<Tensor> DecodeNpy(int64_t size, ReadBytes read) {
  FRIEZE_ASSIGN(const Header header, ReadHeader(size, read));
  const absl::StatusOr<int64_t> count = DeclaredElementCount(header.shape);
  FRIEZE_TRY(Prefixed(count.status(), "cannot be read: "));
  if (*count > size / header.item_bytes) {
    return InvalidModel("is cut short: ", Count(size, "byte"), " cannot hold ", header.dtype,
                        header.shape);
  }
  absl::StatusOr<Tensor> tensor = AllocateTensor(header.dtype, header.shape);
  FRIEZE_TRY(tensor.status());
  FRIEZE_TRY(header.dtype == DType::kString
                 ? ReadStrings(header, read, *tensor)
                 : ReadWords(header, *count * header.item_bytes, read, MutableData<char>(*tensor)));
  NormalizeBools(*tensor);
  return header.fortran_order ? FromFortranOrder(*tensor) : tensor;
}

absl::StatusOr<NpyBytes> EncodeNpy(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString) return EncodeStrings(tensor);
  if (tensor.dtype() == DType::kBFloat16) {
    FRIEZE_ASSIGN(Tensor wide, AllocateTensor(DType::kFloat32, tensor.shape()));
    WidenHalves(tensor.dtype(), tensor.data(), tensor.size(), MutableData<float>(wide));
    return EncodeNpy(wide);
  }
  if (IsNarrow(tensor.dtype())) {
    const bool is_integer = IsNarrowInteger(tensor.dtype());
    return EncodeNpy(is_integer ? Widened<int8_t>(tensor) : Widened<float>(tensor));
  }
  for (const auto& [code, dtype] : kCodes) {
    if (dtype != tensor.dtype()) continue;
    return NpyBytes{HeaderBytes(Cat(BitWidth(dtype) == 8 ? "|" : "<", code), tensor.shape()),
                    tensor};
  }
  return NotSupported("NumPy has no ", tensor.dtype());
}

}  // namespace frieze
