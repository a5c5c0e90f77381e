// Answers requests: checks the token, finds the route, and counts and logs the outcome.

#ifndef FRIEZE_SERVER_SERVICE_H_
#define FRIEZE_SERVER_SERVICE_H_

#include "server/message.h"
#include "server/metrics.h"
#include "server/repository.h"
#include "server/settings.h"

namespace frieze::server {

class Service {
 public:
  // Loads the models, and throws as Repository does.
  explicit Service(const Settings& settings) : settings_(settings), repository_(settings) {}

  // From any thread. A failure is a reply like any other.
  Reply Handle(const Request& request);

 private:
  class Exchange;

  const Settings& settings_;
  Repository repository_;
  Metrics others_;  // Of requests that are not for inference by a known model.
};

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_SERVICE_H_
