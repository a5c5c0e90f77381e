// A client's socket, as a stream for cpp-httplib to parse. The library's own stream limits each
// read and nothing else, so a client could hold it for ever, or fill memory with headers.

#ifndef FRIEZE_SERVER_CONNECTION_H_
#define FRIEZE_SERVER_CONNECTION_H_

#include <httplib.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "server/settings.h"

namespace frieze::server {

// What one release of the library or another demands of a stream, and none needs here.
// NOLINTBEGIN(modernize-use-override): each overrides only in some releases.
struct PlainStream : httplib::Stream {
  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  time_t duration() const { return 0; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  // The library only compares it with the most that select() could take.
  socket_t socket() const { return 0; }
};
// NOLINTEND(modernize-use-override)

class Connection final : public PlainStream {
 public:
  enum Trouble { kNone, kClosed, kTooSlow, kTooLong };

  // It takes over `socket`, which does not block.
  Connection(int socket, Clock::duration patience);
  Connection(const Connection&) = delete;
  ~Connection() override;

  // Whether a request begins before patience runs out, or soon after `stop` becomes readable.
  bool AwaitRequest(int stop);
  // Reading fails after this many more bytes.
  void Allow(size_t bytes) { allowed_ = bytes; }
  // Sends what has been written.
  bool Flush();
  // Hears the client out. To close a socket that has unread bytes would destroy the reply.
  void Linger();

  Trouble trouble() const { return trouble_; }

  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;

 private:
  void BeginTransfer();
  bool Wait(short event);
  bool Fill();
  bool Send(std::string_view bytes);

  const int socket_;
  const Clock::duration patience_;
  Clock::time_point began_;  // A request or a reply,
  size_t moved_ = 0;         // and its bytes so far.
  size_t allowed_ = 0;
  Trouble trouble_ = kNone;

  std::vector<char> received_;
  std::string_view unread_;
  std::string unsent_;
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_CONNECTION_H_
