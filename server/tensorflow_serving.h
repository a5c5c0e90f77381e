// The bodies of TensorFlow Serving's REST protocol.

#ifndef FRIEZE_SERVER_TENSORFLOW_SERVING_H_
#define FRIEZE_SERVER_TENSORFLOW_SERVING_H_

#include <string>

#include "server/hosted_model.h"
#include "server/message.h"

namespace frieze::server::tensorflow_serving {

// Of the version with this number; or if it is empty, of all that were tried.
Reply ModelStatus(const HostedModel& model, const std::string& number);
Reply Metadata(const HostedModel& model, const Version& version);
Reply Predict(HostedModel& model, const Version& version, const Request& http,
              const Settings& settings);

}  // namespace frieze::server::tensorflow_serving

#endif  // FRIEZE_SERVER_TENSORFLOW_SERVING_H_
