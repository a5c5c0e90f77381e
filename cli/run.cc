#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/tooling.h"
#include "cli/elements.h"
#include "cli/job.h"
#include "cli/pictures.h"
#include "cli/text.h"
#include "cli/verbs.h"

namespace frieze::cli {
namespace {

template <class T>
bool Matches(const T& got, const T& expected, const Tolerance& tolerance) {
  if constexpr (std::floating_point<T> || Complex<T>) {
    const std::complex<double> a(got), b(expected);
    const auto is_nan = [](std::complex<double> z) {
      return std::isnan(z.real()) || std::isnan(z.imag());
    };
    if (a == b || (is_nan(a) && is_nan(b))) return true;
    const double error = std::abs(a - b);
    return std::isfinite(error) && error <= tolerance.absolute + tolerance.relative * std::abs(b);
  } else {
    return got == expected;
  }
}

std::string IndexText(int64_t offset, const Shape& shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    index[axis] = offset % shape[axis];
  }
  return "[" + absl::StrJoin(index, ", ") + "]";
}

// How `output` differs from `expected`, if it does.
std::optional<std::string> Difference(const NamedValue& output, const NamedValue& expected,
                                      const Tolerance& tolerance) {
  const ValueInfo info = InfoOf(output), expected_info = InfoOf(expected);
  // A file holds a dtype that NumPy lacks as a wider one.
  const bool widened = info.dtype && info.dtype != DType::kFloat16 &&
                       expected_info.dtype == NativeDType(*info.dtype);
  if (info.shape != expected_info.shape || (info.dtype != expected_info.dtype && !widened)) {
    return absl::StrFormat("it is %s, expected %s", TypeText(info), TypeText(expected_info));
  }
  const Tensor got = Native(output.value.tensor()), wanted = Native(expected.value.tensor());
  int64_t misses = 0, first = 0;
  VisitElements(got, [&]<class T>(std::span<const T> elements) {
    const std::span<const T> wanted_elements = wanted.values<T>();
    for (size_t i = 0; i < elements.size(); ++i) {
      if (!Matches(elements[i], wanted_elements[i], tolerance) && misses++ == 0) first = i;
    }
  });
  if (misses == 0) return std::nullopt;
  return absl::StrFormat("%d of %s; the first, at %s, is %s, expected %s", misses,
                         Count(got.size(), "element"), IndexText(first, got.shape()),
                         ElementText(got, first), ElementText(wanted, first));
}

std::vector<NamedValue> ReadExpected(const std::string& path) {
  if (path.empty()) return {};
  std::vector<NamedValue> expected = BlamingTheCall([&] { return tooling::ReadNpz(path); });
  if (expected.empty()) throw WrongCall(Quote(path) + " has no tensors to compare with");
  return expected;
}

Options AlsoAskingFor(const std::vector<NamedValue>& expected, Options options) {
  for (const NamedValue& tensor : expected) {
    if (std::count(options.outputs.begin(), options.outputs.end(), tensor.name) == 0) {
      options.outputs.push_back(tensor.name);
    }
  }
  return options;
}

}  // namespace

Result Run(const Options& options) {
  RefuseToOverwriteModel(options, "--save", options.save);
  const std::vector<NamedValue> expected = ReadExpected(options.expect);
  const Job job = Job::Prepare(AlsoAskingFor(expected, options));
  const Outputs outputs = job.Run();

  Evaluation evaluation{.outputs = {outputs.begin(), outputs.end()},
                        .list_values = options.save.empty() && expected.empty(),
                        .saved_to = options.save};
  if (HasPictureSuffix(options.save)) {
    SavePicture(options.save, evaluation.outputs);
  } else if (!options.save.empty()) {
    for (const NamedValue& output : evaluation.outputs) {
      if (output.value.kind() == ValueKind::kTensor) continue;
      throw WrongCall(Quote(output.name) +
                      " is not a tensor, so --save cannot write it; choose other outputs with -o, "
                      "or print it with --json");
    }
    BlamingTheCall([&] { tooling::WriteNpz(options.save, evaluation.outputs); });
  }

  Result result = {.diagnostics = job.warnings};
  for (const NamedValue& wanted : expected) {
    const std::optional<std::string> difference =
        Difference({wanted.name, outputs[wanted.name]}, wanted, options.tolerance);
    evaluation.matches[wanted.name] = !difference;
    if (!difference) continue;
    result.status = ExitStatus::kMisfit;
    result.diagnostics.push_back(
        {.code = "mismatch", .message = Quote(wanted.name) + " differs: " + *difference});
  }
  result.findings = std::move(evaluation);
  return result;
}

}  // namespace frieze::cli
