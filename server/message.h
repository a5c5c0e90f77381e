// Requests and replies, apart from the sockets that carry them.

#ifndef FRIEZE_SERVER_MESSAGE_H_
#define FRIEZE_SERVER_MESSAGE_H_

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace frieze::server {

enum Status {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kRequestTimeout = 408,
  kTooLarge = 413,
  kUnsupportedEncoding = 415,
  kHeadTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
  kGatewayTimeout = 504,
};

// The length of the JSON that comes before binary tensors.
inline constexpr char kJsonLengthHeader[] = "Inference-Header-Content-Length";

struct Request {
  std::string method = {};
  std::string path = {};  // Decoded, and without its query.
  std::string client = {};
  std::string authorization = {};
  std::string json_length = {};
  // Reads it, decompressed, or throws Refusal. It is called at most once.
  std::function<std::string()> body = [] { return std::string(); };
  // Is told of memory that the request takes besides its body, and may throw Refusal.
  std::function<void(size_t bytes)> hold = [](size_t) {};
};

struct Reply {
  std::string body = {};
  int status = kOk;
  std::string content_type = "application/json";
  std::map<std::string, std::string> headers = {};
};

// Both protocols say {"error": "why"}.
Reply ErrorReply(int status, const std::string& reason);

// Ends a request with an error.
class Refusal : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Refusal(Status status, const Parts&... parts)
      : std::runtime_error(absl::StrCat(parts...)), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

// A client's text in a message: in quotes, and cut short if it is long.
std::string Quote(std::string_view text);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_MESSAGE_H_
