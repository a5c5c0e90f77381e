#include "server/conversation.h"

#include <algorithm>
#include <exception>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "server/body.h"
#include "server/connection.h"

namespace frieze::server {
namespace {

constexpr size_t kMostHeadBytes = 64 << 10;
// A body that no route wants is still read if it is this short, to keep the connection.
constexpr size_t kMostSkippedBytes = 1 << 20;
constexpr char kMalformed[] = "the request is malformed, or one of its lines is too long";

std::string TakeHeader(httplib::Request& request, const char* name) {
  std::string value = request.get_header_value(name);
  request.headers.erase(name);
  return value;
}

// cpp-httplib parses each request and writes each reply.
class Conversation final : public httplib::Server {
 public:
  Conversation(int socket, const std::string& client, Venue& venue)
      : connection_(socket, venue.settings.client_timeout), client_(client), venue_(venue) {
    set_payload_max_length(SIZE_MAX);  // Body has the limit.
    Post("/", [this](const httplib::Request&, httplib::Response& response,
                     const httplib::ContentReader& reader) { Answer(&reader, response); });
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (request.method == "POST") return HandlerResponse::Unhandled;
      Answer(nullptr, response);
      return HandlerResponse::Handled;
    });
    set_post_routing_handler(
        [this](const httplib::Request&, httplib::Response& response) { Finish(response); });
  }

  void Run() {
    for (bool is_last = false; !is_last && connection_.AwaitRequest(venue_.stop);) {
      Allowance allowance(venue_.held_bytes, venue_.settings.max_body);
      turn_ = {&allowance};
      connection_.Allow(kMostHeadBytes);
      const bool is_read = Process(*this, is_last);
      if (!is_read && !turn_.is_answered && connection_.trouble() != Connection::kClosed) {
        RefuseFirstLine();
      } else if (!is_read) {
        return;
      }
      if (!connection_.Flush()) return;
      is_last |= turn_.is_last || turn_.is_unread;
    }
    if (turn_.allowance && turn_.is_unread) connection_.Linger();
  }

 private:
  // One request.
  struct Turn {
    Allowance* allowance = nullptr;
    server::Request request = {};
    std::string encoding = {};
    std::optional<size_t> length = {};  // Unless the body comes in chunks.
    std::string misframed = {};         // Why its end cannot be found.
    bool expects_leave = false;         // To send the body.
    bool is_unread = true;
    bool is_touched = false;
    bool is_answered = false;
    bool is_last = false;
  };

  // Reads one request and answers it. Later releases of the library also take both addresses.
  static bool Process(auto& self, bool& is_last) {
    const auto disarm = [&](httplib::Request& head) { self.Disarm(head); };
    if constexpr (requires { self.process_request(self.connection_, false, is_last, disarm); }) {
      return self.process_request(self.connection_, false, is_last, disarm);
    } else {
      return self.process_request(self.connection_, "", 0, "", 0, false, is_last, disarm);
    }
  }

  // Takes from a request all that the library would act on without a limit: a path that it would
  // match recursively, a form that it would parse, and whatever it would inflate, deflate or cut.
  void Disarm(httplib::Request& head) {
    turn_.request = {.method = head.method,
                     .path = std::exchange(head.path, "/"),
                     .client = client_,
                     .authorization = head.get_header_value("Authorization"),
                     .json_length = head.get_header_value(kJsonLengthHeader)};
    turn_.encoding = TakeHeader(head, "Content-Encoding");
    turn_.expects_leave = absl::EqualsIgnoreCase(TakeHeader(head, "Expect"), "100-continue");
    turn_.is_last = absl::EqualsIgnoreCase(TakeHeader(head, "Connection"), "close") ||
                    head.version == "HTTP/1.0";
    for (const char* name : {"Content-Type", "Accept-Encoding"}) head.headers.erase(name);
    head.ranges.clear();

    const size_t chunkings = head.get_header_value_count("Transfer-Encoding");
    const size_t lengths = head.get_header_value_count("Content-Length");
    if (chunkings + lengths == 0) head.set_header("Content-Length", "0");
    const std::string length = head.get_header_value("Content-Length");
    if (chunkings + lengths > 1) {
      turn_.misframed = "the request has more than one Content-Length or Transfer-Encoding";
    } else if (chunkings == 0 && !absl::SimpleAtoi(length, &turn_.length.emplace())) {
      turn_.misframed = "Content-Length is " + Quote(length);
    } else if (chunkings == 1 &&
               !absl::EqualsIgnoreCase(head.get_header_value("Transfer-Encoding"), "chunked")) {
      turn_.misframed = "the only Transfer-Encoding here is chunked";
    }
    turn_.is_unread = turn_.length != 0 || !turn_.misframed.empty();
  }

  void Read(const httplib::ContentReader& reader, Body& body) {
    const size_t most = venue_.settings.max_body;
    turn_.is_touched = true;
    if (!turn_.misframed.empty()) throw Refusal(kBadRequest, turn_.misframed);
    CheckBodySize(turn_.length.value_or(0), most);
    if (turn_.expects_leave) {
      connection_.Stream::write("HTTP/1.1 100 Continue\r\n\r\n");
      connection_.Flush();
    }
    // The lines between chunks count too.
    connection_.Allow(std::max(most, 2 * most + kMostHeadBytes));
    std::exception_ptr failure;
    turn_.is_unread = !reader([&](const char* bytes, size_t size) {
      try {
        body.Receive({bytes, size});
      } catch (...) {
        failure = std::current_exception();
      }
      return !failure;
    });
    if (failure) std::rethrow_exception(failure);
    if (connection_.trouble() == Connection::kTooLong) CheckBodySize(most + 1, most);
    if (turn_.is_unread) throw Trouble("the body is cut short, or its chunks are malformed");
  }

  // `reader` is null unless it is a POST.
  void Answer(const httplib::ContentReader* reader, httplib::Response& response) {
    turn_.request.hold = [&](size_t bytes) { turn_.allowance->Add(bytes); };
    if (reader) {
      turn_.request.body = [&] {
        Body body(turn_.encoding, venue_.settings.max_body, *turn_.allowance);
        Read(*reader, body);
        return body.Take();
      };
    }
    Reply reply = venue_.service.Handle(turn_.request);
    if (reader && turn_.is_unread && !turn_.is_touched && !turn_.expects_leave &&
        turn_.misframed.empty() && turn_.length.value_or(SIZE_MAX) <= kMostSkippedBytes) {
      connection_.Allow(*turn_.length);
      turn_.is_unread = !(*reader)([](const char*, size_t) { return true; });
    }
    Put(std::move(reply), response);
  }

  void Put(Reply reply, httplib::Response& response) {
    turn_.is_answered = true;
    response.status = reply.status;
    response.body = std::move(reply.body);
    response.headers = {reply.headers.begin(), reply.headers.end()};
    response.set_header("Content-Type", reply.content_type);
  }

  // Why a request could not be read.
  Refusal Trouble(const char* otherwise) const {
    if (connection_.trouble() == Connection::kTooSlow) {
      return Refusal(kRequestTimeout, "the request came too slowly (--client-timeout)");
    }
    if (connection_.trouble() == Connection::kTooLong) {
      return Refusal(kHeadTooLarge, "the request's head has more than ", kMostHeadBytes, " bytes");
    }
    return Refusal(kBadRequest, otherwise);
  }

  // Sees every reply, the library's own refusals too.
  void Finish(httplib::Response& response) {
    if (!turn_.is_answered) {
      const Refusal refusal = Trouble(kMalformed);
      Put(ErrorReply(refusal.status(), refusal.what()), response);
      response.set_header("Content-Length", std::to_string(response.body.size()));
    }
    connection_.Allow(0);  // Or the library might wait for a body that has been refused.
    turn_.is_last |= turn_.is_unread || venue_.draining;
    for (const char* name : {"Connection", "Keep-Alive"}) response.headers.erase(name);
    if (turn_.is_last) response.set_header("Connection", "close");
  }

  // The library says nothing to a request whose first line never ends.
  void RefuseFirstLine() {
    const Refusal refusal = Trouble(kMalformed);
    connection_.Stream::write(ClosingText(ErrorReply(refusal.status(), refusal.what())));
  }

  Connection connection_;
  const std::string& client_;
  Venue& venue_;
  Turn turn_;
};

}  // namespace

std::string ClosingText(const Reply& reply) {
  return absl::StrCat("HTTP/1.1 ", reply.status,
                      " Refused\r\nConnection: close\r\nContent-Type: ", reply.content_type,
                      "\r\nContent-Length: ", reply.body.size(), "\r\n\r\n", reply.body);
}

void Converse(int socket, const std::string& client, Venue& venue) {
  Conversation(socket, client, venue).Run();
}

}  // namespace frieze::server
