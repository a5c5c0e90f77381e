#include "tests/fuzz/harness.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <new>
#include <random>

#include "absl/strings/str_split.h"
#include "api/batching.h"
#include "api/elements.h"
#include "api/tooling.h"

namespace frieze::fuzz {
namespace {

constexpr size_t kMemoryLimit = 16 << 20;
constexpr auto kTimeLimit = std::chrono::milliseconds(30);

Tensor MadeUp(DType dtype, const Shape& shape, std::minstd_rand& bits) {
  Tensor tensor(tooling::NativeDType(dtype), shape);
  tooling::VisitElements(tensor, [&]<class T>(std::span<const T>) {
    for (T& element : tensor.mutable_values<T>()) {
      if constexpr (std::is_same_v<T, std::string>) {
        element = std::to_string(bits() % 3);
      } else {
        element = static_cast<T>(bits() % (std::integral<T> ? 2 : 5));
      }
    }
  });
  return tensor.dtype() == dtype ? tensor : tooling::Converted(tensor, dtype);
}

std::vector<NamedValue> Feeds(const Model& model) {
  std::map<std::string, Shape> shapes;
  Succeeds([&] { shapes = tooling::PickShapes(model, {}); });
  const tooling::MemoryScope scope(kMemoryLimit / 16);
  std::minstd_rand bits;
  std::vector<NamedValue> feeds;
  for (const ValueInfo& input : model.inputs()) {
    const auto shape = shapes.find(input.name);
    const Tensor tensor = MadeUp(input.dtype.value_or(DType::kFloat32),
                                 shape == shapes.end() ? Shape{2, 3} : shape->second, bits);
    feeds.push_back({input.name, input.kind == ValueKind::kSequence
                                     ? Value::Sequence({tensor, tensor})
                                 : input.kind == ValueKind::kOptional ? Value::Optional(tensor)
                                                                      : tensor});
  }
  return feeds;
}

}  // namespace

bool Succeeds(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInternal) return false;
    std::fprintf(stderr, "a fault in Frieze: %s\n", error.what());
    std::abort();
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void Exercise(const Model& model) {
  if (!model.Check().ok) return;
  tooling::RowProof{model};
  std::vector<NamedValue> feeds;
  Succeeds([&] { feeds = Feeds(model); });
  const Model fitted = tooling::FittedTo(model, feeds);
  for (const bool optimize : {false, true}) {
    Succeeds([&] {
      Session(fitted, {.threads = 1, .optimize = optimize, .memory_limit = kMemoryLimit, .seed = 0})
          .Run(feeds, {.deadline = std::chrono::steady_clock::now() + kTimeLimit});
    });
  }
}

std::vector<std::string> Parts(std::string_view input) {
  return absl::StrSplit(std::string(input), std::string(kSeparator));
}

std::filesystem::path Scratch(const std::string& name, std::string_view bytes) {
  static const struct Folder {
    ~Folder() { remove_all(path); }
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / ("frieze-fuzz-" + std::to_string(getpid()));
  } kFolder;
  std::filesystem::path path = kFolder.path / name;
  create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace frieze::fuzz

// As on a small machine, a large allocation fails. AddressSanitizer's own `new` would abort.
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=256:alloc_dealloc_mismatch=0:"
         "detect_container_overflow=0:quarantine_size_mb=64:malloc_context_size=2";
}

void* operator new(size_t size) {
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new[](size_t size) { return operator new(size); }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  frieze::fuzz::Succeeds([&] { frieze::fuzz::Try({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
