// The bodies of the Open Inference Protocol, with Triton's extensions.

#ifndef FRIEZE_SERVER_OPEN_INFERENCE_H_
#define FRIEZE_SERVER_OPEN_INFERENCE_H_

#include "server/hosted_model.h"
#include "server/message.h"
#include "server/repository.h"

namespace frieze::server::open_inference {

Reply ServerMetadata();
Reply Metadata(const HostedModel& model, const Version& version);
Reply Config(const HostedModel& model, const Version& version, const Settings& settings);
Reply Statistics(const Repository::Models& models);
Reply Index(const Repository::Models& models, bool only_ready);

Reply Infer(HostedModel& model, const Version& version, const Request& request,
            const Settings& settings);

}  // namespace frieze::server::open_inference

#endif  // FRIEZE_SERVER_OPEN_INFERENCE_H_
