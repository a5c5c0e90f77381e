#include "server/connection.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <span>

namespace frieze::server {
namespace {

constexpr size_t kBufferBytes = 32 << 10;
// A transfer earns time as it moves, so that a large one needs no larger timeout.
constexpr size_t kLeastBytesPerMillisecond = 256;
// A request may already be on its way when the server is told to stop.
constexpr auto kLastCall = std::chrono::milliseconds(200);
constexpr auto kLingerSilence = std::chrono::seconds(1);

// Whether any is ready in time.
bool Poll(std::span<pollfd> files, Clock::time_point deadline) {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return false;
    const int most = std::min<int64_t>(left.count(), std::numeric_limits<int>::max());
    if (poll(files.data(), files.size(), most) > 0) return true;
  }
}

}  // namespace

Connection::Connection(int socket, Clock::duration patience)
    : socket_(socket), patience_(patience), received_(kBufferBytes) {
  const int yes = 1;
  setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
}

Connection::~Connection() { close(socket_); }

bool Connection::AwaitRequest(int stop) {
  pollfd files[] = {{socket_, POLLIN}, {stop, POLLIN}};
  const bool begins =
      !unread_.empty() || (Poll(files, Clock::now() + patience_) &&
                           (files[0].revents || Poll({files, 1}, Clock::now() + kLastCall)));
  BeginTransfer();
  return begins;
}

void Connection::BeginTransfer() {
  began_ = Clock::now();
  moved_ = 0;
}

bool Connection::Wait(short event) {
  const auto earned = std::chrono::milliseconds(moved_ / kLeastBytesPerMillisecond);
  pollfd file = {socket_, event};
  if (errno != EAGAIN && errno != EINTR) {
    trouble_ = kClosed;
  } else if (Poll({&file, 1}, std::min(began_ + earned, Clock::now()) + patience_)) {
    return true;
  } else {
    trouble_ = kTooSlow;
  }
  return false;
}

bool Connection::Fill() {
  ssize_t count = 0;
  while ((count = recv(socket_, received_.data(), received_.size(), 0)) < 0) {
    if (!Wait(POLLIN)) return false;
  }
  if (count == 0) trouble_ = kClosed;
  moved_ += count;
  unread_ = {received_.data(), static_cast<size_t>(count)};
  return count > 0;
}

ssize_t Connection::read(char* bytes, size_t size) {
  if (allowed_ == 0) trouble_ = kTooLong;
  if (trouble_ != kNone || (unread_.empty() && !Fill())) return -1;
  const size_t count = unread_.copy(bytes, std::min(size, allowed_));
  unread_.remove_prefix(count);
  allowed_ -= count;
  return count;
}

bool Connection::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && !Wait(POLLOUT)) return false;
    if (count < 0) continue;
    moved_ += count;
    bytes.remove_prefix(count);
  }
  return true;
}

// A head and a small body go out in one packet.
ssize_t Connection::write(const char* bytes, size_t size) {
  if (unsent_.size() + size > kBufferBytes) return Flush() && Send({bytes, size}) ? size : -1;
  unsent_.append(bytes, size);
  return size;
}

bool Connection::Flush() {
  BeginTransfer();
  const bool is_sent = Send(unsent_);
  unsent_.clear();
  return is_sent;
}

void Connection::Linger() {
  shutdown(socket_, SHUT_WR);
  const Clock::time_point end = Clock::now() + patience_;
  pollfd file = {socket_, POLLIN};
  while (Poll({&file, 1}, std::min(end, Clock::now() + kLingerSilence)) &&
         recv(socket_, received_.data(), received_.size(), 0) > 0) {
  }
}

}  // namespace frieze::server
