#include "c_api/border.h"
#include "c_api/numbers.h"

struct frieze_metadata : std::vector<std::pair<std::string, std::string>> {};
struct frieze_report : frieze::Report {};

namespace frieze::c_api {
namespace {

std::vector<std::string> Names(const char* const* names, size_t count, const char* what) {
  std::vector<std::string> copies;
  for (const char* name : Array(names, count, what)) copies.push_back(Text(name, "a name"));
  return copies;
}

}  // namespace

extern "C" {

FRIEZE_API frieze_status* frieze_model_load(const char* path, frieze_model** result) {
  return New(result, [&] { return Model::Load(Text(path, "path")); });
}

FRIEZE_API frieze_status* frieze_model_from_bytes(const void* bytes, size_t size,
                                                  const char* base_folder, frieze_model** result) {
  return New(result, [&] {
    return Model::FromBytes(Bytes(bytes, size, "bytes"), base_folder != nullptr ? base_folder : "");
  });
}

FRIEZE_API frieze_status* frieze_model_select(const frieze_model* model, const char* signature,
                                              const char* const* inputs, size_t input_count,
                                              const char* const* outputs, size_t output_count,
                                              frieze_model** result) {
  return New(result, [&] {
    const Selection selection = {.signature = signature != nullptr ? signature : "",
                                 .inputs = Names(inputs, input_count, "inputs"),
                                 .outputs = Names(outputs, output_count, "outputs")};
    return Deref(model, "model").Select(selection);
  });
}

FRIEZE_API frieze_status* frieze_model_with_shape(const frieze_model* model, const char* input,
                                                  const int64_t* shape, size_t rank,
                                                  frieze_model** result) {
  return New(result, [&] {
    const Shape sizes = ShapeFrom(shape, rank);
    return Deref(model, "model")
        .WithShapes({{Text(input, "input"), std::vector<Size>(sizes.begin(), sizes.end())}});
  });
}

FRIEZE_API frieze_status* frieze_model_with_size(const frieze_model* model, const char* name,
                                                 int64_t size, frieze_model** result) {
  return New(result, [&] { return Deref(model, "model").WithSizes({{Text(name, "name"), size}}); });
}

FRIEZE_API void frieze_model_free(frieze_model* model) { delete model; }

FRIEZE_API frieze_status* frieze_model_metadata(const frieze_model* model,
                                                frieze_metadata** result) {
  return New(result, [&] {
    const auto entries = Deref(model, "model").metadata();
    return frieze_metadata{{entries.begin(), entries.end()}};
  });
}

FRIEZE_API void frieze_metadata_free(frieze_metadata* metadata) { delete metadata; }

FRIEZE_API frieze_status* frieze_metadata_count(const frieze_metadata* metadata, size_t* count) {
  return Guarded([&] { Give(count, Deref(metadata, "metadata").size()); });
}

FRIEZE_API frieze_status* frieze_metadata_at(const frieze_metadata* metadata, size_t index,
                                             const char** key, const char** value, size_t* length) {
  return Guarded([&] {
    const auto& entry = At(Deref(metadata, "metadata"), index, "entry");
    Give(key, entry.first.c_str());
    Give(value, entry.second.c_str());
    Give(length, entry.second.size());
  });
}

FRIEZE_API frieze_status* frieze_model_inputs(const frieze_model* model, frieze_ports** result) {
  return New(result, [&] { return Deref(model, "model").inputs(); });
}

FRIEZE_API frieze_status* frieze_model_outputs(const frieze_model* model, frieze_ports** result) {
  return New(result, [&] { return Deref(model, "model").outputs(); });
}

FRIEZE_API void frieze_ports_free(frieze_ports* ports) { delete ports; }

FRIEZE_API frieze_status* frieze_ports_count(const frieze_ports* ports, size_t* count) {
  return Guarded([&] { Give(count, Deref(ports, "ports").size()); });
}

FRIEZE_API frieze_status* frieze_ports_at(const frieze_ports* ports, size_t index,
                                          const char** name, frieze_kind* kind, frieze_dtype* dtype,
                                          int64_t* rank) {
  return Guarded([&] {
    const ValueInfo& port = At(Deref(ports, "ports"), index, "port");
    Give(name, port.name.c_str());
    Give(kind, ToC(port.kind));
    Give(dtype, port.dtype ? ToC(*port.dtype) : FRIEZE_UNKNOWN_DTYPE);
    Give(rank, port.shape ? std::ssize(*port.shape) : -1);
  });
}

FRIEZE_API frieze_status* frieze_ports_size(const frieze_ports* ports, size_t index, size_t axis,
                                            int64_t* size, const char** expression) {
  return Guarded([&] {
    const ValueInfo& port = At(Deref(ports, "ports"), index, "port");
    if (!port.shape) Refuse("the rank of \"" + port.name + "\" is unknown");
    const Size& found = At(*port.shape, axis, "axis");
    Give(size, found.value.value_or(-1));
    Give(expression, found.expression.c_str());
  });
}

FRIEZE_API frieze_status* frieze_model_check(const frieze_model* model, frieze_report** result) {
  return New(result, [&] {
    Report report = Deref(model, "model").Check();
    for (Diagnostic& diagnostic : report.diagnostics) {
      for (const std::string& note : diagnostic.notes) diagnostic.message += "\n" + note;
    }
    return report;
  });
}

FRIEZE_API void frieze_report_free(frieze_report* report) { delete report; }

FRIEZE_API frieze_status* frieze_report_summary(const frieze_report* report, bool* ok,
                                                bool* complete, size_t* condition_count,
                                                size_t* diagnostic_count) {
  return Guarded([&] {
    const Report& self = Deref(report, "report");
    Give(ok, self.ok);
    Give(complete, self.complete);
    Give(condition_count, self.contract.size());
    Give(diagnostic_count, self.diagnostics.size());
  });
}

FRIEZE_API frieze_status* frieze_report_condition(const frieze_report* report, size_t index,
                                                  const char** condition) {
  return Guarded([&] {
    Give(condition, At(Deref(report, "report").contract, index, "condition").condition.c_str());
  });
}

FRIEZE_API frieze_status* frieze_report_diagnostic(const frieze_report* report, size_t index,
                                                   bool* is_error, const char** code,
                                                   const char** node, const char** message) {
  return Guarded([&] {
    const Diagnostic& diagnostic = At(Deref(report, "report").diagnostics, index, "diagnostic");
    Give(is_error, diagnostic.severity == Diagnostic::Severity::kError);
    Give(code, diagnostic.code.c_str());
    Give(node, diagnostic.node.c_str());
    Give(message, diagnostic.message.c_str());
  });
}

}  // extern "C"
}  // namespace frieze::c_api
