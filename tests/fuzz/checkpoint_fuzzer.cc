// The checkpoint reader. An input is an index and a shard. Unless the index ends as one does, it is
// taken for a block and its byte of compression, and gets the checksums that no change would keep.

#include "loaders/content.h"
#include "loaders/tensorflow/checkpoint.h"
#include "loaders/tensorflow/checksum.h"
#include "tests/fuzz/harness.h"

namespace frieze::fuzz {
namespace {

std::string Varint(uint64_t value) {
  if (value < 128) return {static_cast<char>(value)};
  return static_cast<char>(value | 128) + Varint(value >> 7);
}

// Returns its handle.
std::string AddBlock(std::string& table, const std::string& block) {
  std::string handle = Varint(table.size()) + Varint(block.size() - 1);
  const uint32_t sum = tensorflow::Masked(tensorflow::Crc32c(block));
  table.append(block).append(reinterpret_cast<const char*>(&sum), sizeof sum);
  return handle;
}

std::string TableOf(const std::string& block) {
  std::string table;
  const std::string handle = AddBlock(table, block);
  const std::string row = Varint(0) + Varint(0) + Varint(handle.size()) + handle;
  std::string footer = Varint(0) + Varint(0) + AddBlock(table, row + std::string(5, '\0'));
  footer.resize(40);
  return Cat(table, footer, kIndexMagic);
}

}  // namespace

void Try(std::string_view input) {
  const std::vector<std::string> parts = Parts(input);
  const std::string index = parts[0].ends_with(kIndexMagic) ? parts[0] : TableOf(parts[0]);
  const Directory directory(Directory::Files{
      {"v.index", File::Holding("v.index", index)},
      {"v.data-00000-of-00001", File::Holding("v.data", parts.size() > 1 ? parts[1] : "")}});
  const auto checkpoint = OrThrow(tensorflow::Checkpoint::Open(directory, "v"));
  for (const char* key : {"a", "b"}) {
    const std::string slice = parts.size() > 2 ? parts[2] : "";
    Succeeds([&] { OrThrow(OrThrow(checkpoint.Find({key, slice})).Load()); });
  }
}

}  // namespace frieze::fuzz
