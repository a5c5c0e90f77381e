// A request's body as it arrives: decompressed, and held to the limits.

#ifndef FRIEZE_SERVER_BODY_H_
#define FRIEZE_SERVER_BODY_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "server/allowance.h"

struct z_stream_s;

namespace frieze::server {

// Throws the Refusal for a body of over `most` bytes.
void CheckBodySize(size_t size, size_t most);

// All of it throws Refusal.
class Body {
 public:
  Body(const std::string& encoding, size_t most, Allowance& allowance);
  Body(const Body&) = delete;
  ~Body();

  void Receive(std::string_view bytes);
  std::string Take();

 private:
  void Keep(std::string_view bytes);

  const size_t most_;
  Allowance& allowance_;
  std::string bytes_;
  std::unique_ptr<z_stream_s> inflater_;  // Null unless it is compressed.
  bool is_whole_ = true;
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_BODY_H_
