// HTTP on one connection.

#ifndef FRIEZE_SERVER_CONVERSATION_H_
#define FRIEZE_SERVER_CONVERSATION_H_

#include <atomic>
#include <cstddef>
#include <string>

#include "server/service.h"
#include "server/settings.h"

namespace frieze::server {

// What all connections share.
struct Venue {
  const Settings& settings;
  Service& service;
  int stop;                            // A file that becomes readable when it is time to drain,
  std::atomic<bool> draining = false;  // and that has been seen to.
  std::atomic<size_t> held_bytes = 0;  // By all allowances.
};

// Answers requests until either side has had enough, and closes `socket`, which must not block.
void Converse(int socket, const std::string& client, Venue& venue);

// All the bytes of a last reply, for where no request has been parsed.
std::string ClosingText(const Reply& reply);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_CONVERSATION_H_
