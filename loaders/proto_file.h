// Parsing a file into a proto, in silence.

#ifndef FRIEZE_LOADERS_PROTO_FILE_H_
#define FRIEZE_LOADERS_PROTO_FILE_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/status.h"

namespace google::protobuf {
class Message;
}

namespace frieze {

class File;

enum class Encoding : uint8_t { kBinary, kText };

// What becomes of a binary file's large payloads.
enum class Payloads : uint8_t {
  kLeave,  // They are skipped, and their places noted in `left_in_file`.
  kRead,   // The message keeps them, and the fields that its schema lacks too.
};

absl::Status ParseProto(const File& file, Encoding encoding, google::protobuf::Message& message,
                        Payloads payloads = Payloads::kLeave);

// With `kLeave`, a schema may put off parsing the messages of its field N, by having a field of
// bytes numbered 10000 + N to take them. This parses one, or says false if it is damaged.
[[nodiscard]] bool ParsePart(std::string_view bytes, google::protobuf::Message& message);

struct WireField {
  int number;
  bool is_varint;  // Or else it has a length.

  bool operator==(const WireField&) const = default;
};

// The first few fields of a binary file's outermost message, as far as they make sense.
std::vector<WireField> LeadingFields(const File& file);

}  // namespace frieze

#endif  // FRIEZE_LOADERS_PROTO_FILE_H_
