#include <chrono>
#include <map>
#include <optional>
#include <stop_token>

#include "c_api/border.h"
#include "c_api/numbers.h"

struct frieze_session_options : frieze::SessionOptions {};
struct frieze_session : frieze::Session {};
struct frieze_cancel : std::stop_source {};
struct frieze_run_options : frieze::RunOptions {
  std::optional<std::chrono::nanoseconds> timeout = {};
};
struct frieze_outputs : frieze::Outputs {};

namespace frieze::c_api {
namespace {

// Some thirty years, in seconds. A longer timeout is none, since it might overflow the clock.
constexpr double kLongestTimeout = 1e9;

RunOptions StartingNow(const frieze_run_options* options) {
  if (options == nullptr) return {};
  RunOptions started = static_cast<const RunOptions&>(*options);
  if (options->timeout) started.deadline = std::chrono::steady_clock::now() + *options->timeout;
  return started;
}

}  // namespace

extern "C" {

FRIEZE_API frieze_status* frieze_session_options_new(frieze_session_options** result) {
  return New(result, [] { return SessionOptions(); });
}

FRIEZE_API void frieze_session_options_free(frieze_session_options* options) { delete options; }

FRIEZE_API frieze_status* frieze_session_options_set_threads(frieze_session_options* options,
                                                             int32_t threads) {
  return Guarded([&] { Deref(options, "options").threads = threads; });
}

FRIEZE_API frieze_status* frieze_session_options_set_optimize(frieze_session_options* options,
                                                              bool optimize) {
  return Guarded([&] { Deref(options, "options").optimize = optimize; });
}

FRIEZE_API frieze_status* frieze_session_options_set_winograd(frieze_session_options* options,
                                                              bool winograd) {
  return Guarded([&] { Deref(options, "options").winograd = winograd; });
}

FRIEZE_API frieze_status* frieze_session_options_set_memory_limit(frieze_session_options* options,
                                                                  size_t bytes) {
  return Guarded([&] { Deref(options, "options").memory_limit = bytes; });
}

FRIEZE_API frieze_status* frieze_session_options_set_seed(frieze_session_options* options,
                                                          uint64_t seed) {
  return Guarded([&] { Deref(options, "options").seed = seed; });
}

FRIEZE_API frieze_status* frieze_session_new(const frieze_model* model,
                                             const frieze_session_options* options,
                                             frieze_session** result) {
  return New(result, [&] {
    return Session(Deref(model, "model"), options != nullptr ? *options : frieze_session_options());
  });
}

FRIEZE_API void frieze_session_free(frieze_session* session) { delete session; }

FRIEZE_API frieze_status* frieze_session_inputs(const frieze_session* session,
                                                frieze_ports** result) {
  return New(result, [&] { return Deref(session, "session").inputs(); });
}

FRIEZE_API frieze_status* frieze_session_outputs(const frieze_session* session,
                                                 frieze_ports** result) {
  return New(result, [&] { return Deref(session, "session").outputs(); });
}

FRIEZE_API frieze_status* frieze_session_estimate_memory(const frieze_session* session,
                                                         const char* const* names,
                                                         const int64_t* const* shapes,
                                                         const size_t* ranks, size_t count,
                                                         size_t* bytes, bool* complete) {
  return Guarded([&] {
    std::map<std::string, Shape> given;
    for (size_t i = 0; i < count; ++i) {
      given[Text(Array(names, count, "names")[i], "a name")] =
          ShapeFrom(Array(shapes, count, "shapes")[i], Array(ranks, count, "ranks")[i]);
    }
    const MemoryEstimate estimate = Deref(session, "session").EstimateMemory(given);
    Give(bytes, estimate.bytes);
    Give(complete, estimate.complete);
  });
}

FRIEZE_API frieze_status* frieze_session_trim(const frieze_session* session) {
  return Guarded([&] { Deref(session, "session").Trim(); });
}

FRIEZE_API frieze_status* frieze_cancel_new(frieze_cancel** result) {
  return New(result, [] { return std::stop_source(); });
}

FRIEZE_API frieze_status* frieze_cancel_request(const frieze_cancel* cancel) {
  return Guarded([&] { std::stop_source(Deref(cancel, "cancel")).request_stop(); });
}

FRIEZE_API void frieze_cancel_free(frieze_cancel* cancel) { delete cancel; }

FRIEZE_API frieze_status* frieze_run_options_new(frieze_run_options** result) {
  return New(result, [] { return RunOptions(); });
}

FRIEZE_API void frieze_run_options_free(frieze_run_options* options) { delete options; }

FRIEZE_API frieze_status* frieze_run_options_add_output(frieze_run_options* options,
                                                        const char* name) {
  return Guarded([&] { Deref(options, "options").outputs.push_back(Text(name, "name")); });
}

FRIEZE_API frieze_status* frieze_run_options_add_buffer(frieze_run_options* options,
                                                        const char* name, frieze_dtype dtype,
                                                        void* elements, size_t capacity) {
  return Guarded([&] {
    if (capacity != 0) CheckNotNull(elements, "elements");
    CheckAligned(elements, DTypeFrom(dtype));
    Deref(options, "options")
        .buffers.emplace_back(Text(name, "name"), DTypeFrom(dtype), elements, capacity);
  });
}

FRIEZE_API frieze_status* frieze_run_options_set_timeout(frieze_run_options* options,
                                                         double seconds) {
  return Guarded([&] {
    auto& timeout = Deref(options, "options").timeout;
    if (!(seconds >= 0)) Refuse("a timeout cannot be " + std::to_string(seconds) + " seconds");
    timeout.reset();
    if (seconds <= kLongestTimeout) timeout.emplace(static_cast<int64_t>(seconds * 1e9));
  });
}

FRIEZE_API frieze_status* frieze_run_options_set_cancel(frieze_run_options* options,
                                                        const frieze_cancel* cancel) {
  return Guarded(
      [&] { Deref(options, "options").stop_token = Deref(cancel, "cancel").get_token(); });
}

FRIEZE_API frieze_status* frieze_run_options_set_seed(frieze_run_options* options, uint64_t seed) {
  return Guarded([&] { Deref(options, "options").seed = seed; });
}

FRIEZE_API frieze_status* frieze_session_run(const frieze_session* session,
                                             const char* const* names,
                                             const frieze_value* const* values, size_t count,
                                             const frieze_run_options* options,
                                             frieze_outputs** result) {
  return New(result, [&] {
    std::vector<NamedValue> inputs;
    inputs.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      const Value& value = ValueFrom(Array(values, count, "values")[i], "a value");
      inputs.push_back({Text(Array(names, count, "names")[i], "a name"), value});
    }
    return Deref(session, "session").Run(inputs, StartingNow(options));
  });
}

FRIEZE_API void frieze_outputs_free(frieze_outputs* outputs) { delete outputs; }

FRIEZE_API frieze_status* frieze_outputs_count(const frieze_outputs* outputs, size_t* count) {
  return Guarded([&] { Give(count, Deref(outputs, "outputs").size()); });
}

FRIEZE_API frieze_status* frieze_outputs_at(const frieze_outputs* outputs, size_t index,
                                            const char** name, const frieze_value** value) {
  return Guarded([&] {
    const NamedValue& output = At(Deref(outputs, "outputs"), index, "output");
    Give(name, output.name.c_str());
    Give(value, ToC(output.value));
  });
}

FRIEZE_API frieze_status* frieze_outputs_find(const frieze_outputs* outputs, const char* name,
                                              const frieze_value** value) {
  return Guarded([&] { Give(value, ToC(Deref(outputs, "outputs")[Text(name, "name")])); });
}

}  // extern "C"
}  // namespace frieze::c_api
