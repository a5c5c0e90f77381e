#include "server/body.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <utility>

#include "absl/strings/ascii.h"
#include "server/message.h"

namespace frieze::server {

void CheckBodySize(size_t size, size_t most) {
  if (size > most) throw Refusal(kTooLarge, "the body has more than ", most, " bytes (--max-body)");
}

Body::Body(const std::string& encoding, size_t most, Allowance& allowance)
    : most_(most), allowance_(allowance) {
  const std::string name = absl::AsciiStrToLower(encoding);
  if (name.empty() || name == "identity") return;
  if (name != "gzip" && name != "deflate") {
    throw Refusal(kUnsupportedEncoding, "Content-Encoding may be gzip or deflate, not ",
                  Quote(encoding));
  }
  constexpr int kEitherHeader = 32;
  inflater_ = std::make_unique<z_stream>();
  if (inflateInit2(inflater_.get(), MAX_WBITS + kEitherHeader) != Z_OK) throw std::bad_alloc();
  is_whole_ = false;
}

Body::~Body() {
  if (inflater_) inflateEnd(inflater_.get());
}

void Body::Receive(std::string_view bytes) {
  if (!inflater_) return Keep(bytes);
  z_stream& stream = *inflater_;
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  while (stream.avail_in > 0 || (stream.avail_out == 0 && !is_whole_)) {
    if (is_whole_) inflateReset(&stream);  // A gzip file may have several members.
    char piece[16 << 10];
    stream.next_out = reinterpret_cast<Bytef*>(piece);
    stream.avail_out = sizeof(piece);
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      throw Refusal(kBadRequest,
                    "the body cannot be decompressed: ", stream.msg ? stream.msg : zError(result));
    }
    is_whole_ = result == Z_STREAM_END;
    Keep({piece, sizeof(piece) - stream.avail_out});
  }
}

std::string Body::Take() {
  if (!is_whole_) throw Refusal(kBadRequest, "the compressed body is cut short");
  return std::move(bytes_);
}

void Body::Keep(std::string_view bytes) {
  CheckBodySize(bytes_.size() + bytes.size(), most_);
  allowance_.Add(bytes.size());
  bytes_ += bytes;
}

}  // namespace frieze::server
