// The HTTP server of `frieze serve`. docs/serving.md says how it behaves.

#ifndef FRIEZE_SERVER_SERVER_H_
#define FRIEZE_SERVER_SERVER_H_

#include <functional>
#include <string>

#include "server/settings.h"

namespace frieze::server {

// Takes the address, loads the models, and calls `ready` with its URL. Then it serves until the
// file `stop` is readable, and returns when every request that had begun is answered. Throws
// CannotServe, or the Error of a single model that has a conflict or is unsupported.
void Serve(const Settings& settings, int stop,
           const std::function<void(const std::string& url)>& ready);

}  // namespace frieze::server

#endif  // FRIEZE_SERVER_SERVER_H_
