#include "server/service.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "frieze/error.h"
#include "server/json_reader.h"
#include "server/open_inference.h"
#include "server/tensorflow_serving.h"

namespace frieze::server {
namespace {

// Its time tells nothing of where the two first differ.
bool SameSecret(std::string_view given, std::string_view secret) {
  size_t differences = given.size() ^ secret.size();
  for (size_t i = 0; i < given.size(); ++i) differences |= given[i] ^ secret[i % secret.size()];
  return differences == 0;
}

Reply ReplyTo(const Error& error) {
  switch (error.code()) {
    case ErrorCode::kInvalidInput:
    case ErrorCode::kUnsupported:  // The model has loaded, so it is the request that asks too much.
      return ErrorReply(kBadRequest, error.what());
    case ErrorCode::kDeadline:
      return ErrorReply(kGatewayTimeout, absl::StrCat(error.what(), " (--timeout)"));
    case ErrorCode::kOutOfMemory:
      return ErrorReply(kTooLarge, error.what());
    case ErrorCode::kInvalidModel:
    case ErrorCode::kInternal:
      break;
  }
  return ErrorReply(kInternalError, error.what());
}

}  // namespace

// One request, on its way through the routes.
class Service::Exchange {
 public:
  Exchange(Service& service, const Request& request)
      : service_(service),
        settings_(service.settings_),
        repository_(service.repository_),
        request_(request),
        segments_(absl::StrSplit(request.path, '/', absl::SkipEmpty())) {}

  Reply Answer() {
    try {
      Reply reply = Route();
      request_.hold(reply.body.size());
      return reply;
    } catch (const Refusal& refusal) {
      Reply reply = ErrorReply(refusal.status(), refusal.what());
      if (reply.status == kUnauthorized) reply.headers["WWW-Authenticate"] = "Bearer";
      if (reply.status == kMethodNotAllowed) reply.headers["Allow"] = method_;
      if (reply.status == kUnavailable) reply.headers["Retry-After"] = "1";
      return reply;
    } catch (const Error& error) {
      return ReplyTo(error);
    } catch (const std::bad_alloc&) {
      return ErrorReply(kUnavailable, "the server is out of memory");
    } catch (const std::exception& error) {
      return ErrorReply(kInternalError, error.what());
    }
  }

  void Record(const Reply& reply, double seconds) const {
    (inferring_ ? inferring_->metrics() : service_.others_).Update([&](Counts& counts) {
      ++counts.requests[reply.status];
      if (reply.status == kOk) counts.seconds.Add(seconds);
    });
    if (!settings_.log) return;
    const std::string time = absl::FormatTime("%FT%R:%E3SZ", absl::Now(), absl::UTCTimeZone());
    tooling::Json line = {{"time", time},
                          {"client", request_.client},
                          {"method", request_.method},
                          {"path", request_.path},
                          {"status", reply.status},
                          {"ms", std::round(seconds * 1e6) / 1e3},
                          {"bytes", reply.body.size()}};
    if (inferring_) line["model"] = inferring_->name();
    if (reply.status != kOk) line.update(tooling::Json::parse(reply.body));
    settings_.log(tooling::OneLine(line));
  }

 private:
  // Whether the path goes on with these segments, which are then consumed. A "*" is any one
  // segment, and is kept in `any`.
  bool Skip(absl::string_view pattern, std::string* any = nullptr) {
    size_t at = next_;
    std::string_view found;
    for (const absl::string_view word : absl::StrSplit(pattern, '/')) {
      if (at == segments_.size()) return false;
      const std::string& segment = segments_[at++];
      if (word == "*") found = segment;
      if (word != "*" && !absl::EqualsIgnoreCase(word, segment)) return false;
    }
    if (any) *any = found;
    next_ = at;
    return true;
  }

  // Whether `pattern` is all the rest of the path. If so, the method must be this one.
  bool Is(const char* method, absl::string_view pattern = {}, std::string* any = nullptr) {
    const size_t start = next_;
    if ((!pattern.empty() && !Skip(pattern, any)) || next_ != segments_.size()) {
      next_ = start;
      return false;
    }
    method_ = method;
    if (method_ == (request_.method == "HEAD" ? "GET" : request_.method)) return true;
    throw Refusal(kMethodNotAllowed, Quote(request_.path), " takes ", method);
  }

  Refusal NoRoute() const { return Refusal(kNotFound, "there is no route ", Quote(request_.path)); }

  void Authorize() const {
    if (settings_.token.empty()) return;
    const absl::string_view given = request_.authorization;
    constexpr absl::string_view kScheme = "Bearer ";
    if (!absl::StartsWithIgnoreCase(given, kScheme)) {
      throw Refusal(kUnauthorized, "the server needs the header \"Authorization: Bearer TOKEN\"");
    }
    const std::string token(absl::StripAsciiWhitespace(given.substr(kScheme.size())));
    if (!SameSecret(token, settings_.token)) throw Refusal(kUnauthorized, "the token is wrong");
  }

  Reply Route() {
    if (Is("GET", "v2/health/live")) return {R"({"live":true})"};
    if (Is("GET", "v2/health/ready")) return Readiness();
    Authorize();
    if (Is("GET", "metrics")) return Measurements();
    if (Is("GET", "v2")) return open_inference::ServerMetadata();
    if (Skip("v2/repository")) return RouteRepository();
    if (Skip("v2/models")) return RouteOpenInference();
    if (Skip("v1/models")) return RouteTensorFlow();
    throw NoRoute();
  }

  Reply RouteRepository() {
    const std::string body = request_.body();
    const Parsed options = body.empty() ? Parsed::object() : ParseObject(body, request_, settings_);
    if (Is("POST", "index")) {
      const Parsed* ready = OptionalMember(options, "ready", Parsed::value_t::boolean, "the body");
      return open_inference::Index(repository_.models(), ready && ready->get<bool>());
    }
    if (std::string name; Is("POST", "models/*/unload", &name)) {
      repository_.Unload(name);
    } else if (Is("POST", "models/*/load", &name)) {
      const Parsed* sent =
          OptionalMember(options, "parameters", Parsed::value_t::object, "the body");
      if (sent && !sent->empty()) {
        throw Refusal(kBadRequest, "a model is loaded from the repository, with no parameters");
      }
      repository_.Load(name);
    } else {
      throw NoRoute();
    }
    return {"{}"};
  }

  Reply RouteOpenInference() {
    if (segments_.size() == next_ + 1 && segments_[next_] == "stats" &&
        !repository_.models().contains("stats") && Is("GET", "stats")) {
      return open_inference::Statistics(repository_.models());
    }
    std::string name, number;
    if (!Skip("*", &name)) throw NoRoute();
    Skip("versions/*", &number);
    if (Is("POST", "infer")) {
      inferring_ = repository_.Find(name);
      return open_inference::Infer(*inferring_, *inferring_->Live(number), request_, settings_);
    }
    const std::shared_ptr<HostedModel> model = repository_.Find(name);
    const std::shared_ptr<const Version> version = model->Live(number);
    if (Is("GET")) return open_inference::Metadata(*model, *version);
    if (Is("GET", "ready")) return {tooling::OneLine({{"name", name}, {"ready", true}})};
    if (Is("GET", "config")) return open_inference::Config(*model, *version, settings_);
    if (Is("GET", "stats")) return open_inference::Statistics({{name, model}});
    throw NoRoute();
  }

  Reply RouteTensorFlow() {
    const auto has_verb = [&](absl::string_view verb) {
      const bool has = absl::EndsWithIgnoreCase(segments_.back(), verb);
      if (has) segments_.back().resize(segments_.back().size() - verb.size());
      return has;
    };
    if (has_verb(":classify") || has_verb(":regress")) {
      throw Refusal(kBadRequest, "of TensorFlow Serving's methods, only :predict is served");
    }
    const bool predicts = has_verb(":predict");
    std::string name, number;
    if (!Skip("*", &name)) throw NoRoute();
    if (Skip("labels/*")) throw Refusal(kNotFound, "versions have numbers here, and no labels");
    Skip("versions/*", &number);
    if (predicts) {
      if (!Is("POST")) throw NoRoute();
      inferring_ = repository_.Find(name);
      return tensorflow_serving::Predict(*inferring_, *inferring_->Live(number), request_,
                                         settings_);
    }
    const std::shared_ptr<HostedModel> model = repository_.Find(name);
    if (Is("GET")) return tensorflow_serving::ModelStatus(*model, number);
    if (Is("GET", "metadata")) return tensorflow_serving::Metadata(*model, *model->Live(number));
    throw NoRoute();
  }

  Reply Readiness() const {
    const Repository::Models models = repository_.models();
    const auto is_live = [](const auto& entry) { return entry.second->state().live != nullptr; };
    if (models.empty() || std::any_of(models.begin(), models.end(), is_live)) {
      return {R"({"ready":true})"};
    }
    throw Refusal(kUnavailable, "no model is in service");
  }

  Reply Measurements() const {
    std::map<std::string, Counts> counts;
    for (const auto& [name, model] : repository_.models()) counts[name] = model->metrics().Read();
    return {.body = PrometheusText(counts, service_.others_.Read().requests),
            .content_type = "text/plain; version=0.0.4; charset=utf-8"};
  }

  Service& service_;
  const Settings& settings_;
  Repository& repository_;
  const Request& request_;
  std::vector<std::string> segments_;
  size_t next_ = 0;
  std::string method_;  // That of the route.
  std::shared_ptr<HostedModel> inferring_;
};

Reply Service::Handle(const Request& request) {
  const Clock::time_point start = Clock::now();
  Exchange exchange(*this, request);
  Reply reply = exchange.Answer();
  exchange.Record(reply, std::chrono::duration<double>(Clock::now() - start).count());
  return reply;
}

}  // namespace frieze::server
