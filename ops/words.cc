#include "ops/words.h"

#include <locale.h>  // NOLINT(modernize-deprecated-headers): for POSIX's newlocale.
#include <wctype.h>  // NOLINT(modernize-deprecated-headers)

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "core/unicode.h"
#include "inference/binder.h"
#include "inference/solver.h"

namespace frieze {
namespace {

using String = std::string;
using Locale = std::shared_ptr<std::remove_pointer_t<locale_t>>;

// Null if the system has none. The process's own locale is neither read nor changed.
Locale UnicodeLocale() {
  for (const char* name : {"C.UTF-8", "en_US.UTF-8"}) {
    if (locale_t locale = newlocale(LC_CTYPE_MASK, name, nullptr)) return {locale, freelocale};
  }
  return nullptr;
}

// Output 0 is input 0, a vector or a matrix, with rows of another size.
void ResizesRows(Solver& s, const Dim& size) {
  s.Equal(s.output(0).rank(), s.input(0).rank());
  s.Given(s.input(0).shape(), [&](Dims shape) {
    if (!s.Require(shape.size() == 1 || shape.size() == 2,
                   "needs a vector or a matrix, but gets shape ", shape)) {
      return;
    }
    shape.back() = size;
    s.Equal(s.output(0).shape(), shape);
  });
}

}  // namespace

void ChangeLetterCase::Rules(Solver& s) const {
  const Fact x = s.input(0), y = s.output(0);
  s.Equal(x.dtype(), DType::kString);
  s.Equal(y.dtype(), DType::kString);
  s.Equal(y.shape(), x.shape());
}

KernelOr ChangeLetterCase::Bind(Binder& /*b*/) const {
  return Kernel::Running([*this, locale = UnicodeLocale()](const Call& call) {
    for (int64_t i = 0; i < call.input(0).size(); ++i) {
      const String& text = call.in<String>(0)[i];
      if (std::all_of(text.begin(), text.end(), absl::ascii_isascii)) {
        call.out<String>(0)[i] = upper ? absl::AsciiStrToUpper(text) : absl::AsciiStrToLower(text);
        continue;
      }
      std::optional<std::u32string> letters = FromUtf8(text);
      if (!letters) return InvalidInput("needs UTF-8, but string ", i, " is not");
      if (!locale) return NotSupported("needs the locale C.UTF-8 for letters outside ASCII");
      for (char32_t& letter : *letters) {
        letter = upper ? towupper_l(letter, locale.get()) : towlower_l(letter, locale.get());
      }
      call.out<String>(0)[i] = ToUtf8(*letters);
    }
    return absl::OkStatus();
  });
}

void DropWords::Rules(Solver& s) const {
  const Fact x = s.input(0), dropped = s.input(1);
  s.Equal(x.dtype(), DType::kString);
  s.Equal(dropped.dtype(), DType::kBool);
  s.Equal(dropped.shape(), x.shape());
  s.Equal(s.output(0).dtype(), DType::kString);
  s.Given(x.shape(), [&](const Dims& shape) {
    if (shape.size() == 2) s.Equal(shape[0], 1, "one row");
    ResizesRows(s, s.DataDependent(Max(x.size(), 1)));
  });
}

KernelOr DropWords::Bind(Binder& /*b*/) const {
  return Kernel::Making([](const Call& call) -> absl::Status {
    const std::span<const bool> dropped = call.input(1).values<bool>();
    Shape shape = call.input_shape(0);
    shape.back() = std::max<int64_t>(std::count(dropped.begin(), dropped.end(), false), 1);
    FRIEZE_ASSIGN(Tensor y, AllocateTensor(DType::kString, shape));
    String* next = MutableData<String>(y);
    for (size_t i = 0; i < dropped.size(); ++i) {
      if (!dropped[i]) *next++ = call.in<String>(0)[i];
    }
    call.Give(0, std::move(y));
    return absl::OkStatus();
  });
}

// A node for each start of a gram. Node 0 is the empty one.
struct CountGrams::Trie {
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int64_t> children;  // By node and token.
  std::vector<int64_t> columns = {-1};  // By node; negative if no gram ends there.

  // Adds the grams whose tokens are `step` apart. A lone token counts only with step 1.
  void Count(Ints tokens, size_t step, float* counts) const {
    for (size_t start = 0; start < tokens.size(); ++start) {
      int64_t node = 0;
      for (size_t i = start; i < tokens.size(); i += step) {
        const auto child = children.find(std::pair(node, tokens[i]));
        if (child == children.end()) break;
        node = child->second;
        if (columns[node] >= 0 && (step == 1 || i > start)) ++counts[columns[node]];
      }
    }
  }
};

CountGrams::CountGrams(const std::vector<Gram>& grams, int64_t columns, int64_t most_skipped)
    : columns_(columns), most_skipped_(most_skipped) {
  auto trie = std::make_shared<Trie>();
  for (const Gram& gram : grams) {
    int64_t node = 0;
    for (const int64_t token : gram.tokens) {
      const auto [child, is_new] =
          trie->children.emplace(std::pair(node, token), trie->columns.size());
      if (is_new) trie->columns.push_back(-1);
      node = child->second;
    }
    trie->columns[node] = gram.column;
  }
  trie_ = std::move(trie);
}

void CountGrams::Rules(Solver& s) const {
  s.Require(most_skipped_ >= 0, "cannot skip ", most_skipped_, " tokens");
  s.Equal(s.input(0).dtype(), DType::kInt64);
  s.Equal(s.output(0).dtype(), DType::kFloat32);
  ResizesRows(s, columns_);
}

KernelOr CountGrams::Bind(Binder& /*b*/) const {
  return Kernel::Running([*this](const Call& call) {
    const int64_t length = call.input_shape(0).back();
    call.workers().For(call.output(0).size() / columns_, [&](int64_t row, int /*worker*/) {
      float* const counts = call.out<float>(0) + row * columns_;
      std::fill_n(counts, columns_, 0);
      for (int64_t skipped = 0; skipped <= most_skipped_ && skipped < length; ++skipped) {
        trie_->Count(Ints(call.in<int64_t>(0) + row * length, length), skipped + 1, counts);
      }
    });
    return absl::OkStatus();
  });
}

}  // namespace frieze
