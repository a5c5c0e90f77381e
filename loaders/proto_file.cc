#include "loaders/proto_file.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/wire_format_lite.h"
#include "loaders/file.h"
#include "loaders/payload.h"

namespace frieze {
namespace {

namespace pb = google::protobuf;

constexpr int kMaxDepth = 300;  // A graph within a graph is three messages down.
constexpr int kLeftInFile = 10000;
constexpr int kUnparsed = 10000;  // Plus the number of the field whose bytes it takes.

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kGroup = 3, kFixed32 = 5 };

class FileStream final : public pb::io::CopyingInputStream {
 public:
  explicit FileStream(const File& file) : file_(file) {}

  int Read(void* buffer, int size) override {
    const int64_t start = position_;
    size = Skip(size);
    return file_.Read(start, size, buffer).ok() ? size : -1;
  }
  int Skip(int count) override {
    count = static_cast<int>(std::min<int64_t>(count, file_.size() - position_));
    position_ += count;
    return count;
  }

 private:
  const File& file_;
  int64_t position_ = 0;
};

// The start of a field on the wire.
struct FieldHeader {
  uint32_t tag = 0;
  uint64_t value = 0;  // A varint itself, or else the number of bytes that follow.

  int number() const { return static_cast<int>(tag >> 3); }
  int type() const { return static_cast<int>(tag & 7); }
};

void AppendVarint(std::string& out, uint64_t value) {
  uint8_t bytes[10];
  out.append(bytes, pb::io::CodedOutputStream::WriteVarint64ToArray(value, bytes));
}

void AppendHeader(std::string& out, const FieldHeader& header) {
  AppendVarint(out, header.tag);
  if (header.type() == kVarint || header.type() == kSized) AppendVarint(out, header.value);
}

bool IsPayload(const pb::FieldDescriptor& field) {
  return field.containing_type()->FindFieldByNumber(kLeftInFile) != nullptr &&
         (field.type() == pb::FieldDescriptor::TYPE_FLOAT ||
          field.type() == pb::FieldDescriptor::TYPE_DOUBLE || field.name() == "raw_data" ||
          field.name() == "tensor_content");
}

// Generated code copies every byte that it parses. So this first copies the file's wire format
// without the large payloads, wherever they nest, and the generated code parses that.
class Skimmer {
 public:
  explicit Skimmer(const File& file) : file_(file), stream_(file), adaptor_(&stream_) {}

  // It passes over all of a group, which no schema here has.
  std::optional<FieldHeader> ReadHeader() {
    FieldHeader header = {.tag = in_.ReadTagNoLastTag()};
    if (header.number() == 0) return std::nullopt;
    if (header.type() == kFixed32 || header.type() == kFixed64) {
      header.value = header.type() == kFixed32 ? 4 : 8;
      return header;
    }
    if (header.type() == kGroup && pb::internal::WireFormatLite::SkipField(&in_, header.tag)) {
      return header;
    }
    if (header.type() != kVarint && header.type() != kSized) return std::nullopt;
    return in_.ReadVarint64(&header.value) ? std::optional(header) : std::nullopt;
  }

  bool SkipBody(const FieldHeader& header) {
    if (header.type() == kVarint) return true;
    return header.value <= file_.size() && in_.Skip(static_cast<int>(header.value));
  }

  // The fields from here to `end`, which are those of a message of this type.
  absl::StatusOr<std::string> Copy(const pb::Descriptor& type, int64_t end, int depth) {
    if (depth > kMaxDepth) return NotSupported(file_.name(), " nests its messages too deeply");
    const int64_t start = position();
    std::string out;
    std::optional<Range> skipped;
    absl::flat_hash_set<int> seen;  // The singular messages, and kLeftInFile for any payload.
    bool in_pieces = false;
    while (position() < end) {
      FRIEZE_ASSIGN(const FieldHeader header, ReadHeaderWithin(end, depth));
      const pb::FieldDescriptor* field = type.FindFieldByNumber(header.number());
      if (field == nullptr || header.type() == kGroup) {
        if (!SkipBody(header)) return Damaged();
        continue;
      }
      const bool is_large = header.type() == kSized && header.value > kLargePayload;
      const bool is_payload = IsPayload(*field), is_message = field->message_type() != nullptr;
      if (is_payload || (is_message && !field->is_repeated())) {
        in_pieces |= !seen.insert(is_payload ? kLeftInFile : header.number()).second;
      }
      FieldHeader kept = header;
      if (is_message && type.FindFieldByNumber(kUnparsed + header.number()) != nullptr) {
        kept.tag += kUnparsed << 3;
      }
      if (is_large && is_payload) {
        skipped = Range{header, position()};
        if (!SkipBody(header)) return Damaged();
      } else if (is_large && is_message) {
        FRIEZE_ASSIGN(const std::string inner,
                      Copy(*field->message_type(), position() + header.value, depth + 1));
        AppendHeader(out, {kept.tag, inner.size()});
        out += inner;
      } else {
        FRIEZE_TRY(CopyWhole(kept, out));
      }
    }
    // The parser joins the pieces of a payload, and merges those of a message that may hold one.
    // What comes of that is no range of the file.
    if (in_pieces) return file_.Read(start, end - start);
    if (skipped) NoteRange(*skipped, out);
    return out;
  }

 private:
  struct Range {
    FieldHeader header;
    int64_t offset;
  };

  int64_t position() const { return in_.CurrentPosition(); }

  absl::Status Damaged() const {
    return InvalidModel(file_.name(), " is damaged near byte ", position());
  }

  absl::StatusOr<FieldHeader> ReadHeaderWithin(int64_t end, int depth) {
    const std::optional<FieldHeader> header = ReadHeader();
    const uint64_t body = header && header->type() != kVarint ? header->value : 0;
    if (header && position() <= end && body <= end - position()) return *header;
    if (depth > 0 || (!header && position() < end) || body > std::numeric_limits<int>::max()) {
      return Damaged();
    }
    return InvalidModel(file_.name(), " is cut short: it has ", Count(file_.size(), "byte"),
                        ", and needs at least ", position() + std::max<uint64_t>(body, 1),
                        ". Copy or download it again.");
  }

  absl::Status CopyWhole(const FieldHeader& header, std::string& out) {
    AppendHeader(out, header);
    if (header.type() == kVarint) return absl::OkStatus();
    const size_t start = out.size();
    out.resize(start + header.value);
    return in_.ReadRaw(&out[start], static_cast<int>(header.value)) ? absl::OkStatus() : Damaged();
  }

  static void NoteRange(const Range& range, std::string& out) {
    const uint64_t number = range.header.number(), offset = range.offset;
    for (const uint64_t value : {number, offset, range.header.value}) {
      AppendHeader(out, {kLeftInFile << 3 | kVarint, value});
    }
  }

  const File& file_;
  FileStream stream_;
  pb::io::CopyingInputStreamAdaptor adaptor_;
  pb::io::CodedInputStream in_{&adaptor_};
};

absl::Status ParseBinary(const File& file, Payloads payloads, pb::Message& message) {
  FRIEZE_ASSIGN(const std::string bytes,
                payloads == Payloads::kRead
                    ? file.Read(0, file.size())
                    : Skimmer(file).Copy(*message.GetDescriptor(), file.size(), 0));
  if (ParsePart(bytes, message)) return absl::OkStatus();
  return InvalidModel(file.name(), " is damaged: it does not parse as a ",
                      std::string(message.GetDescriptor()->name()));
}

// Keeps the first error, which protobuf would otherwise print.
class FirstError final : public pb::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
#else
  void AddError(int line, int column, const std::string& message) override {
#endif
    if (!text_.empty()) return;
    text_ = Cat("line ", line + 1, ", column ", column + 1, ": ", std::string(message));
    line_ = line;
  }

  const std::string& text() const { return text_; }
  int line() const { return line_; }

 private:
  std::string text_;
  int line_ = 0;
};

absl::Status ParseText(const File& file, pb::Message& message) {
  FRIEZE_ASSIGN(std::string text, file.Read(0, file.size()));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxDepth);
  if (parser.ParseFromString(text, &message)) return absl::OkStatus();
  const bool at_end = error.line() == std::count(text.begin(), text.end(), '\n');
  return InvalidModel(file.name(), at_end ? " is cut short or faulty at " : " is faulty at ",
                      error.text());
}

}  // namespace

bool ParsePart(std::string_view bytes, pb::Message& message) {
  pb::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                              static_cast<int>(bytes.size()));
  in.SetRecursionLimit(kMaxDepth);
  return message.ParsePartialFromCodedStream(&in);
}

absl::Status ParseProto(const File& file, Encoding encoding, pb::Message& message,
                        Payloads payloads) {
  if (file.size() > std::numeric_limits<int>::max()) {
    return InvalidModel(file.name(), " is above the 2 GiB that a protocol buffer can hold");
  }
  return encoding == Encoding::kText ? ParseText(file, message)
                                     : ParseBinary(file, payloads, message);
}

std::vector<WireField> LeadingFields(const File& file) {
  constexpr size_t kEnough = 16;
  Skimmer skimmer(file);
  std::vector<WireField> fields;
  while (fields.size() < kEnough) {
    const std::optional<FieldHeader> header = skimmer.ReadHeader();
    if (!header || (header->type() != kVarint && header->type() != kSized)) break;
    fields.push_back({header->number(), header->type() == kVarint});
    if (header->value > std::numeric_limits<int>::max() || !skimmer.SkipBody(*header)) break;
  }
  return fields;
}

}  // namespace frieze
