#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/match.h"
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

std::vector<NamedValue> ReadExpected(const Options& options) {
  const std::string& path = options.expect;
  if (path.empty()) return {};
  const tooling::MemoryScope scope(options.memory_limit);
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

std::vector<NamedValue> EachOnce(const Outputs& outputs) {
  std::vector<NamedValue> distinct;
  std::set<std::string> seen;
  std::copy_if(outputs.begin(), outputs.end(), std::back_inserter(distinct),
               [&](const NamedValue& output) { return seen.insert(output.name).second; });
  return distinct;
}

void Save(const std::string& path, const std::vector<NamedValue>& outputs) {
  if (HasPictureSuffix(path)) return SavePicture(path, outputs);
  for (const NamedValue& output : outputs) {
    if (output.value.kind() == ValueKind::kTensor) continue;
    throw WrongCall(Quote(output.name) +
                    " is not a tensor, so --save cannot write it; choose other outputs with -o, "
                    "or print it with --json");
  }
  if (!absl::EndsWithIgnoreCase(path, ".npy")) {
    return BlamingTheCall([&] { tooling::WriteNpz(path, outputs); });
  }
  if (outputs.size() != 1) {
    throw WrongCall("a .npy file holds one array, but there are " +
                    Count(outputs.size(), "output") + "; choose one with -o, or save a .npz");
  }
  BlamingTheCall([&] { tooling::WriteNpy(path, outputs[0].value.tensor()); });
}

}  // namespace

Result Run(const Options& options) {
  const std::vector<NamedValue> expected = ReadExpected(options);
  const Job job = Job::Prepare(AlsoAskingFor(expected, options));
  const Outputs outputs = job.Run();

  Evaluation evaluation{.outputs = EachOnce(outputs),
                        .list_values = options.save.empty() && expected.empty(),
                        .saved_to = options.save};
  if (!options.save.empty()) Save(options.save, evaluation.outputs);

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
