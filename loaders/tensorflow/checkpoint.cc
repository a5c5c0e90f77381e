#include "loaders/tensorflow/checkpoint.h"

#include <snappy.h>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/dtypes.h"
#include "core/tensors.h"
#include "frieze/saved_model.pb.h"
#include "loaders/content.h"
#include "loaders/payload.h"
#include "loaders/tensorflow/checksum.h"
#include "loaders/tensorflow/tensor_proto.h"

namespace frieze::tensorflow {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

// Takes things off the front of some bytes. Past their end it gives nothing, and is no longer ok.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }

  std::string_view Bytes(uint64_t count) {
    ok_ &= count <= rest_.size();
    const std::string_view bytes = rest_.substr(0, ok_ ? count : 0);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }
  uint32_t Fixed32() {
    uint32_t value = 0;
    Bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::string_view byte = Bytes(1);
      if (byte.empty()) break;
      value |= static_cast<uint64_t>(byte[0] & 0x7F) << shift;
      if ((byte[0] & 0x80) == 0) return value;
    }
    ok_ = false;
    return 0;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// ---- The index is a table in LevelDB's format: blocks of sorted rows, and a block that lists
// them.

// The contents of the block whose offset and size come next in `handle`.
std::optional<std::string> ReadBlock(std::string_view table, Cursor& handle) {
  enum Compression : uint8_t { kNone, kSnappy };
  Cursor in(table);
  in.Bytes(handle.Varint());
  const std::string_view stored = in.Bytes(handle.Varint()), compression = in.Bytes(1);
  const uint32_t crc = in.Fixed32();
  if (!handle.ok() || !in.ok() || crc != Masked(Crc32c(compression, Crc32c(stored)))) {
    return std::nullopt;
  }
  if (compression[0] == kNone) return std::string(stored);
  std::string block;
  // Validating first keeps a false length from being allocated.
  if (compression[0] == kSnappy && snappy::IsValidCompressedBuffer(stored.data(), stored.size()) &&
      snappy::Uncompress(stored.data(), stored.size(), &block)) {
    return block;
  }
  return std::nullopt;
}

// Each key starts with a part of the one before. The block ends with an array of 32-bit offsets,
// which serve only to search it, and their count. The bytes that it unpacks are taken from `room`.
std::optional<Rows> ReadRows(std::string_view table, Cursor handle, int64_t& room) {
  const std::optional<std::string> contents = ReadBlock(table, handle);
  if (!contents || contents->size() < 4) return std::nullopt;
  room -= std::ssize(*contents);
  const std::string_view block = *contents;
  const uint64_t trailer = 4 * (uint64_t{Cursor(block.substr(block.size() - 4)).Fixed32()} + 1);
  if (room < 0 || trailer > block.size()) return std::nullopt;

  Rows rows;
  std::string key;
  for (Cursor in(block.substr(0, block.size() - trailer)); !in.rest().empty();) {
    const uint64_t shared = in.Varint(), own = in.Varint(), value_size = in.Varint();
    if (shared > key.size()) return std::nullopt;
    room -= static_cast<int64_t>(shared);
    if (room < 0) return std::nullopt;
    key.resize(shared);
    key += in.Bytes(own);
    rows.emplace_back(key, in.Bytes(value_size));
    if (!in.ok()) return std::nullopt;
  }
  return rows;
}

std::optional<std::map<std::string, std::string>> ReadTable(std::string_view table) {
  constexpr size_t kFooterBytes = 48;
  if (table.size() < kFooterBytes || !table.ends_with(kIndexMagic)) return std::nullopt;
  Cursor footer(table.substr(table.size() - kFooterBytes));
  footer.Varint();  // The offset and size of a block that checkpoints leave empty.
  footer.Varint();
  // TensorFlow spells out every 16th key, and Snappy shrinks a block by less than 22 times. A table
  // that repeats a long key or a block without end would fill any memory.
  int64_t room = 16 * 22 * std::ssize(table);
  const std::optional<Rows> blocks = ReadRows(table, footer, room);
  if (!blocks) return std::nullopt;
  std::map<std::string, std::string> entries;
  for (const auto& block : *blocks) {
    std::optional<Rows> rows = ReadRows(table, Cursor(block.second), room);
    if (!rows) return std::nullopt;
    for (auto& row : *rows) entries.insert(entries.end(), std::move(row));
  }
  return entries;
}

// ---- The key of a part of a variable is in a code whose bytes sort as its numbers do.

// Big-endian in the fewest bytes, n, that leave room for n ones and a zero in front.
void AppendOrdered(std::string& key, uint64_t number) {
  int bytes = 1;
  while (number >> (7 * bytes - 1) != 0) ++bytes;
  number |= ((uint64_t{1} << bytes) - 1) << (7 * bytes);
  while (bytes-- > 0) key += static_cast<char>(number >> (8 * bytes));
}

absl::StatusOr<std::string> KeyOf(const SavedTensor& tensor) {
  const std::string& spec = tensor.shape_and_slice;
  if (spec.empty()) return tensor.key;
  const std::vector<std::string> extents = absl::StrSplit(spec.substr(spec.rfind(' ') + 1), ':');
  std::string key = '\0' + tensor.key + '\0' + "\1\1" + static_cast<char>(extents.size());
  for (const std::string& extent : extents) {
    if (extent == "-") {
      key += "\x80\x7F";  // From 0, for a length of -1.
      continue;
    }
    for (const auto word : absl::StrSplit(extent, ',')) {
      uint64_t number = 0;
      if (!absl::SimpleAtoi(word, &number) || number >> 55 != 0) {
        return InvalidModel("is restored from the faulty slice ", Quoted{spec});
      }
      AppendOrdered(key, number);
    }
  }
  return key;
}

// Whether the part is all of its variable, as "10 4 0,10:-" is.
bool IsWhole(const std::string& shape_and_slice) {
  const std::vector<std::string> words = absl::StrSplit(shape_and_slice, ' ');
  const std::vector<std::string> extents = absl::StrSplit(words.back(), ':');
  if (extents.size() + 1 != words.size()) return false;
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] != "-" && extents[i] != "0," + words[i]) return false;
  }
  return true;
}

// ---- The shards.

// Where a tensor lies, and what it should be.
struct Stored {
  std::shared_ptr<const File> shard;
  std::string key;
  int64_t offset;
  int64_t size;
  uint32_t crc;

  absl::Status Damaged() const {
    return InvalidModel(shard->name(), " is damaged: ", Quoted{key},
                        " fails its checksum. Copy or download it again.");
  }

  absl::StatusOr<Tensor> ReadNumbers(DType dtype, const Shape& shape) const {
    FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(dtype, shape));
    // In pieces, so that each is still in the cache when it is summed.
    constexpr int64_t kPiece = 256 << 10;
    uint32_t sum = 0;
    for (int64_t done = 0; done < size; done += kPiece) {
      char* piece = MutableData<char>(tensor) + done;
      const int64_t length = std::min(kPiece, size - done);
      FRIEZE_TRY(shard->Read(offset + done, length, piece));
      sum = Crc32c(std::string_view(piece, length), sum);
    }
    if (Masked(sum) != crc) return Damaged();
    NormalizeBools(tensor);
    return tensor;
  }

  // All the lengths as varints, a checksum of those, and all the bytes. A length is summed as a
  // 32-bit number.
  absl::StatusOr<Tensor> ReadStrings(const Shape& shape) const {
    FRIEZE_ASSIGN(const std::string bytes, shard->Read(offset, size));
    Cursor in(bytes);
    std::vector<uint32_t> lengths(Product(shape));
    for (uint32_t& length : lengths) length = static_cast<uint32_t>(in.Varint());
    const std::string_view summed(reinterpret_cast<const char*>(lengths.data()),
                                  lengths.size() * sizeof(uint32_t));
    if (Masked(Crc32c(in.rest(), Crc32c(summed))) != crc) return Damaged();
    in.Fixed32();
    FRIEZE_ASSIGN(Tensor tensor, AllocateTensor(DType::kString, shape));
    std::string* out = MutableData<std::string>(tensor);
    for (const uint32_t length : lengths) *out++ = in.Bytes(length);
    if (!in.ok()) return Damaged();
    return tensor;
  }
};

std::string FiveDigits(int number) {
  const std::string digits = Cat(number);
  return std::string(5 - std::min<size_t>(digits.size(), 5), '0') + digits;
}

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(const Directory& directory, const std::string& prefix) {
  Checkpoint checkpoint;
  FRIEZE_ASSIGN(const std::shared_ptr<const File> index, directory.Open(prefix + ".index"));
  checkpoint.index_name_ = index->name();
  FRIEZE_TRY(Identify(*index).status());
  FRIEZE_ASSIGN(const std::string table, index->Read(0, index->size()));
  std::optional<std::map<std::string, std::string>> entries = ReadTable(table);
  BundleHeaderProto header;
  if (!entries || !entries->contains("") || !header.ParseFromString(entries->at(""))) {
    return InvalidModel(index->name(), " is damaged or cut short. Copy or download it again.");
  }
  if (header.endianness() != 0) return NotSupported(index->name(), " is big-endian");
  checkpoint.entries_ = *std::move(entries);
  for (int i = 0; i < header.num_shards(); ++i) {
    const std::string name =
        Cat(prefix, ".data-", FiveDigits(i), "-of-", FiveDigits(header.num_shards()));
    FRIEZE_ASSIGN(checkpoint.shards_.emplace_back(), directory.Open(name));
  }
  return checkpoint;
}

absl::StatusOr<Weight> Checkpoint::Find(const SavedTensor& tensor) const {
  FRIEZE_ASSIGN(const std::string key, KeyOf(tensor));
  auto found = entries_.find(key);
  // A variable that has only one part is saved as if it had none.
  if (found == entries_.end() && IsWhole(tensor.shape_and_slice)) found = entries_.find(tensor.key);
  if (!entries_.contains(tensor.key)) {
    return InvalidModel(index_name_, " has no tensor ", Quoted{tensor.key},
                        "; it may belong to another model");
  }
  BundleEntryProto entry;
  if (found != entries_.end() && !entry.ParseFromString(found->second)) {
    return InvalidModel(index_name_, " is damaged at ", Quoted{tensor.key});
  }
  if (found == entries_.end() || !entry.slices().empty()) {
    return NotSupported(Quoted{tensor.key}, " is a partitioned variable that is restored in other ",
                        "parts than it was saved in, which is not supported");
  }

  FRIEZE_ASSIGN(const DType dtype, DecodeType(entry.dtype()));
  const Shape shape = SizesOf(entry.shape());
  FRIEZE_ASSIGN(const int64_t count, DeclaredElementCount(shape));
  const bool fits = dtype == DType::kString
                        ? entry.size() >= count
                        : entry.size() == count * static_cast<int64_t>(ElementBytes(dtype));
  if (!fits || entry.shard_id() < 0 || entry.shard_id() >= std::ssize(shards_)) {
    return InvalidModel(index_name_, " is damaged at ", Quoted{tensor.key});
  }
  const Stored stored = {shards_[entry.shard_id()], tensor.key, entry.offset(), entry.size(),
                         entry.crc32c()};
  FRIEZE_TRY(Payload::InFile(stored.shard, stored.offset, stored.size).status());
  return LazyIfLarge(dtype, shape, [stored, dtype, shape] {
    return dtype == DType::kString ? stored.ReadStrings(shape) : stored.ReadNumbers(dtype, shape);
  });
}

}  // namespace frieze::tensorflow
