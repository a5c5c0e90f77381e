// The memory of requests and replies, which the sessions' limits do not count.

#ifndef FRIEZE_SERVER_ALLOWANCE_H_
#define FRIEZE_SERVER_ALLOWANCE_H_

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "server/message.h"

namespace frieze::server {

// What one request holds, from its first byte until its reply has been sent.
class Allowance {
 public:
  Allowance(std::atomic<size_t>& held_by_all, size_t max_body)
      : held_by_all_(held_by_all), quarter_(std::max(max_body, size_t{256} << 20)) {}
  Allowance(const Allowance&) = delete;
  ~Allowance() { held_by_all_ -= held_; }

  // Throws Refusal if all together would hold four times the largest body, and over a gigabyte.
  // That is never held against a small request, or one that is nearly alone.
  void Add(size_t bytes) {
    constexpr size_t kSmall = 1 << 20;
    const size_t all = held_by_all_ += bytes;
    held_ += bytes;
    if (all / 4 <= quarter_ || held_ <= kSmall || all - held_ <= quarter_) return;
    held_ -= bytes;
    held_by_all_ -= bytes;
    throw Refusal(kUnavailable, "the server is holding too many large requests and replies");
  }

 private:
  std::atomic<size_t>& held_by_all_;
  const size_t quarter_;
  size_t held_ = 0;
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_ALLOWANCE_H_
