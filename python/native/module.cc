// frieze._native. The classes that users see wrap these; frieze/_native.pyi has the types.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stop_token>

#include "api/batching.h"
#include "api/front_end.h"
#include "api/nearest.h"
#include "api/tooling.h"
#include "cli/command.h"
#include "python/native/graph.h"
#include "python/native/interpreter.h"
#include "python/native/values.h"

namespace frieze::python {
namespace {

using Names = std::vector<std::string>;
using Unlocking = nb::call_guard<WithoutGil>;

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type =
        nb::module_::import_("frieze._errors").attr("BY_CODE")[static_cast<int>(error.code())];
    const nb::bytes message(error.what());
    PyErr_SetObject(type.ptr(), message.attr("decode")("utf-8", "backslashreplace").ptr());
  }
}

// ---- What a report holds, as tuples of the fields of the classes in frieze/_report.py.

nb::object Plain(const std::string& text) { return nb::cast(text); }

nb::object Plain(const Size& size) { return ObjectOf(size); }

template <class T>
nb::object Plain(const std::vector<T>& items);

nb::object Plain(const ValueInfo& info) {
  return nb::make_tuple(info.name, std::string(Name(info.kind)),
                        info.dtype ? Plain(std::string(Name(*info.dtype))) : nb::object(nb::none()),
                        info.shape ? Plain(*info.shape) : nb::object(nb::none()));
}

nb::object Plain(const Constraint& constraint) {
  return nb::make_tuple(constraint.condition, Plain(constraint.nodes));
}

nb::object Plain(const ValueConstraint& constraint) {
  return nb::make_tuple(constraint.input, constraint.min, constraint.max, Plain(constraint.nodes));
}

nb::object Plain(const DataDependentSize& size) {
  return nb::make_tuple(size.symbol, size.node, Plain(size.at_most));
}

nb::object Plain(const Diagnostic& diagnostic) {
  return nb::make_tuple(diagnostic.severity == Diagnostic::Severity::kError ? "error" : "warning",
                        diagnostic.code, diagnostic.node, diagnostic.message,
                        Plain(diagnostic.notes));
}

template <class T>
nb::object Plain(const std::vector<T>& items) {
  nb::list list;
  for (const T& item : items) list.append(Plain(item));
  return nb::tuple(nb::handle(list));
}

nb::dict Checked(const Model& model) {
  const Report report = Unlocked([&] { return model.Check(); });
  nb::dict fields;
  fields["ok"] = report.ok;
  fields["complete"] = report.complete;
  fields["inputs"] = Plain(report.inputs);
  fields["outputs"] = Plain(report.outputs);
  fields["tensors"] = Plain(report.tensors);
  fields["contract"] = Plain(report.contract);
  fields["value_contract"] = Plain(report.value_contract);
  fields["assumptions"] = Plain(report.assumptions);
  fields["data_dependent"] = Plain(report.data_dependent);
  fields["unchecked"] = Plain(report.unchecked);
  fields["diagnostics"] = Plain(report.diagnostics);
  return fields;
}

template <class Owner, std::vector<ValueInfo> (Owner::*kList)() const>
nb::object Listed(const Owner& owner) {
  return Plain(Unlocked([&] { return (owner.*kList)(); }));
}

// ---- Models.

Model WithShapes(const Model& model, const std::map<std::string, GivenShape>& given) {
  std::map<std::string, std::vector<Size>> shapes;
  for (const auto& [name, shape] : given) shapes[name] = SizesOf(shape);
  return model.WithShapes(shapes);
}

nb::list SourceFiles(const Model& model) {
  nb::list files;
  for (tooling::SourceFile& file : Unlocked([&] { return tooling::SourceFiles(model); })) {
    const std::string bytes = std::move(file.bytes);  // So that only one is ever held twice.
    files.append(nb::make_tuple(file.path, nb::bytes(bytes.data(), bytes.size())));
  }
  return files;
}

Model FromSourceFiles(std::vector<std::pair<std::string, std::string>> given) {
  std::vector<tooling::SourceFile> files;
  for (auto& file : given) files.push_back({std::move(file.first), std::move(file.second)});
  return tooling::FromSourceFiles(std::move(files));
}

void DefineModel(nb::module_& module) {
  nb::enum_<tooling::Rounding>(module, "Rounding")
      .value("nearest", tooling::Rounding::kNearest)
      .value("up", tooling::Rounding::kUp)
      .value("down", tooling::Rounding::kDown);

  nb::class_<Model>(module, "Model")
      .def_static(
          "load", [](const std::string& path) { return Model::Load(path); }, Unlocking())
      .def_static(
          "from_bytes",
          [](std::string bytes, const std::string& base_folder) {
            return Model::FromBytes(std::move(bytes), base_folder);
          },
          Unlocking())
      .def_static("from_source_files", FromSourceFiles, Unlocking())
      .def("source_files", SourceFiles)
      .def(
          "select",
          [](const Model& model, const std::string& signature, const Names& inputs,
             const Names& outputs) {
            return model.Select({signature, inputs, outputs});
          },
          Unlocking())
      .def("with_shapes", WithShapes, Unlocking())
      .def("with_sizes", &Model::WithSizes, Unlocking())
      .def(
          "gradient",
          [](const Model& model, const std::string& of, const std::vector<std::string>& wrt,
             int order, const std::string& seed) {
            return model.Gradient(of, wrt, {order, seed});
          },
          Unlocking())
      .def("unfreeze", &Model::Unfreeze, Unlocking())
      .def("freeze",
           [](const Model& model, const std::map<std::string, nb::object>& arrays) {
             std::map<std::string, Tensor> values;
             for (const auto& [name, array] : arrays) {
               const Value value = ValueOf(name, array);
               values[name] = value.tensor();
             }
             return model.Freeze(values);
           })
      .def(
          "save", [](const Model& model, const std::string& path) { model.Save(path); },
          Unlocking())
      .def("inputs", Listed<Model, &Model::inputs>)
      .def("outputs", Listed<Model, &Model::outputs>)
      .def("metadata", &Model::metadata, Unlocking())
      .def("canonical_name",
           [](const Model& model, const std::string& name) {
             return tooling::CanonicalName(model, name);
           })
      .def("check", Checked)
      .def(
          "ok", [](const Model& model) { return model.Check().ok; }, Unlocking())
      .def(
          "report_text", [](const Model& model) { return cli::ReportText(model.Check()); },
          Unlocking())
      .def(
          "report_html", [](const Model& model) { return cli::ReportHtml(model.Check()); },
          Unlocking())
      .def("nearest", tooling::NearestShapes, Unlocking());

  nb::class_<tooling::RowProof>(module, "RowProof")
      .def(nb::init<const Model&>())
      .def("covers", &tooling::RowProof::Covers);
}

// ---- Sessions.

std::optional<std::chrono::steady_clock::time_point> DeadlineAfter(std::optional<double> seconds) {
  constexpr double kForEver = 1e9;  // The clock overflows at about ten times this.
  if (!seconds || *seconds > kForEver) return std::nullopt;
  if (std::isnan(*seconds)) throw Error(ErrorCode::kInvalidInput, "timeout cannot be nan");
  const std::chrono::duration<double> wait(std::max(*seconds, -1.0));
  return std::chrono::steady_clock::now() +
         std::chrono::duration_cast<std::chrono::nanoseconds>(wait);
}

std::string NameOf(nb::handle key) {
  std::string name;
  if (nb::try_cast(key, name)) return name;
  throw Error(ErrorCode::kInvalidInput,
              "a tensor's name is a str, and not " + nb::cast<std::string>(nb::repr(key)));
}

// `prepare(name, object)` is called for each input that cannot be read as it is.
nb::dict Run(const Session& session, const nb::dict& inputs, nb::handle prepare,
             std::optional<Names> outputs, std::optional<double> timeout,
             const std::stop_source* cancel, const std::optional<nb::dict>& out,
             std::optional<uint64_t> seed) {
  RunOptions options = {.deadline = DeadlineAfter(timeout), .seed = seed};
  if (outputs) options.outputs = *std::move(outputs);
  if (cancel) options.stop_token = cancel->get_token();

  // Another thread may empty the dicts once the lock is let go, so the arrays are held here.
  std::vector<nb::object> borrowed, buffers;
  std::vector<NamedValue> feeds;
  borrowed.reserve(inputs.size());
  feeds.reserve(inputs.size());
  for (const auto& [key, object] : inputs) {
    std::string name = NameOf(key);
    nb::object& held = borrowed.emplace_back(nb::borrow(object));
    std::optional<Value> value = Borrowed(held);
    if (!value) {
      held = prepare(name, held);
      value = ValueOf(name, held);
    }
    feeds.push_back({std::move(name), *std::move(value)});
  }
  if (out) {
    for (const auto& [key, array] : *out) {
      options.buffers.push_back(BufferOf(NameOf(key), buffers.emplace_back(nb::borrow(array))));
    }
  }

  nb::dict results;
  for (const NamedValue& output : Unlocked([&] { return session.Run(feeds, options); })) {
    results[nb::cast(output.name)] = ObjectOf(output.value, buffers);
  }
  return results;
}

void DefineSession(nb::module_& module) {
  nb::class_<std::stop_source>(module, "Cancel",
                               "Stops, from any thread, the runs that it is given to.")
      .def(nb::init<>())
      .def(
          "cancel", [](std::stop_source& source) { source.request_stop(); },
          "Makes those runs raise DeadlineError, and any that it is given to later.")
      .def_prop_ro("cancelled",
                   [](const std::stop_source& source) { return source.stop_requested(); });

  nb::class_<Session>(module, "Session")
      .def_static(
          "make",
          [](const Model& model, int threads, bool optimize, bool winograd, size_t memory_limit,
             std::optional<uint64_t> seed) {
            return Session(model, {threads, optimize, winograd, memory_limit, seed});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), Unlocking())
      .def("run", Run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
           nb::arg().none(), nb::arg().none())
      .def("inputs", Listed<Session, &Session::inputs>)
      .def("outputs", Listed<Session, &Session::outputs>)
      .def("threads", tooling::ThreadCount)
      .def(
          "estimate_memory",
          [](const Session& session, const std::map<std::string, Shape>& shapes) {
            const MemoryEstimate estimate = session.EstimateMemory(shapes);
            return std::pair(estimate.bytes, estimate.complete);
          },
          Unlocking())
      .def("trim", &Session::Trim, Unlocking());
}

int Command(const Names& words) {
  std::vector<const char*> argv;
  for (const std::string& word : words) argv.push_back(word.c_str());
  return cli::Main(std::ssize(argv), argv.data());
}

void Define(nb::module_& module) {
  ImportNumpy();
  nb::set_leak_warnings(false);  // A daemon thread may well hold a session to the end.
  nb::register_exception_translator(Translate);
  DefineModel(module);
  DefineSession(module);
  DefineGraph(module);
  module.attr("version") = FRIEZE_VERSION;
  module.def("command", Command, Unlocking());
  module.def("dlpack_bits", DlpackBits);
  module.def("parse_bytes", [](const std::string& text) { return tooling::ParseBytes(text); });
}

}  // namespace
}  // namespace frieze::python

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) { frieze::python::Define(module); }
