// What `frieze serve` is told. docs/serving.md describes each setting.

#ifndef FRIEZE_SERVER_SETTINGS_H_
#define FRIEZE_SERVER_SETTINGS_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>

#include "frieze/session.h"

namespace frieze::server {

using Clock = std::chrono::steady_clock;

struct Settings {
  std::string path = {};  // A model, or a repository.
  std::string name = {};  // These two are for a single model.
  Selection selection = {};
  SessionOptions session = {};
  Clock::duration poll = std::chrono::seconds(1);  // 0 is never.

  std::string host = "127.0.0.1";
  int port = 8000;
  std::string token = {};

  int max_batch = 8;  // In rows.
  Clock::duration batch_wait = {};

  size_t max_body = size_t{256} << 20;
  int max_json_depth = 64;
  int max_queue = 128;
  int max_connections = 1024;
  Clock::duration timeout = std::chrono::seconds(60);
  Clock::duration client_timeout = std::chrono::seconds(30);

  // Both are called from any thread. The first hears of versions that come, go or fail, and the
  // second, if there is one, gets a line of JSON for each request.
  std::function<void(const std::string&)> tell = [](const std::string&) {};
  std::function<void(const std::string&)> log = {};
};

// A path that holds no readable model, or an address that cannot be had.
class CannotServe : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_SETTINGS_H_
