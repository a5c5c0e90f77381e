#include "ops/strings.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/tensors.h"
#include "loaders/onnx/entries.h"
#include "ops/compose.h"
#include "ops/reshape.h"
#include "ops/string_parts.h"
#include "ops/table.h"
#include "ops/words.h"

namespace frieze::onnx {
namespace {

using WordList = std::vector<std::string>;

Wire TextIn(NodeReader& node, int input) {
  return {&node, node.Add(Identity{DType::kString}, {node.input(input)})};
}

// The place of each string of `x` among the `count` words, or -1.
Wire PlacesAmong(NodeReader& node, Edge words, int64_t count, Edge x) {
  std::vector<int64_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  const Edge table = node.Add(MakeTable{.last_wins = true}, {words, node.AddInts(places)});
  return {&node, node.Add(FindInTable{}, {table, x, node.AddInt(-1)})};
}

absl::Status LoadStringConcat(NodeReader& node) {
  return node.Return(TextIn(node, 0) + TextIn(node, 1));
}

absl::Status LoadStringSplit(NodeReader& node) {
  return node.Emit(SplitToRows{node.String("delimiter", ""), node.Int("maxsplit", -1)},
                   {node.input(0)}, 2);
}

absl::Status LoadMatch(NodeReader& node) {
  return node.Emit(RegexMatch{},
                   {node.input(0), node.AddConstant(ScalarTensor(node.String("pattern", "")))});
}

absl::Status LoadStringNormalizer(NodeReader& node) {
  enum class Case : uint8_t { kSame, kLower, kUpper };
  const Case action = node.Choice<Case>(
      "case_change_action",
      {{"NONE", Case::kSame}, {"LOWER", Case::kLower}, {"UPPER", Case::kUpper}}, "NONE");
  const std::string locale = node.String("locale", "");
  // These languages have a dotless i, and cases of their own for it.
  for (const std::string_view language : {"az", "crh", "ku", "tr", "tt"}) {
    if (locale.substr(0, locale.find_first_of("_-.")) == language) {
      return node.Lacks("locale ", locale);
    }
  }
  const auto changed = [&](Edge x, Case to) {
    if (to == Case::kSame) return x;
    if (locale == "C" || locale == "POSIX") return node.Add(ChangeCase{to == Case::kUpper}, {x});
    return node.Add(ChangeLetterCase{to == Case::kUpper}, {x});
  };

  const Edge x = TextIn(node, 0), y = changed(x, action);
  const WordList stopwords = node.Has("stopwords") ? node.Strings("stopwords") : WordList();
  if (stopwords.empty()) return node.Return(y);
  const Case compared = node.Bool("is_case_sensitive", false) ? Case::kSame : Case::kLower;
  const Wire places =
      PlacesAmong(node, changed(node.AddConstant(VectorTensor(stopwords)), compared),
                  std::ssize(stopwords), compared == action ? y : changed(x, compared));
  return node.Emit(DropWords{}, {y, places >= 0});
}

// The grams in `pool` whose lengths are to be counted.
absl::StatusOr<std::vector<CountGrams::Gram>> GramsIn(NodeReader& node, Ints pool, Ints columns) {
  const int64_t least = node.Int("min_gram_length"), most = node.Int("max_gram_length");
  if (least < 1 || most < least)
    return node.Invalid("has grams of ", least, " to ", most, " tokens");
  const std::vector<int64_t> starts = node.Ints("ngram_counts");
  std::vector<CountGrams::Gram> grams;
  size_t count = 0;
  for (int64_t length = 1; length <= std::ssize(starts); ++length) {
    const int64_t start = starts[length - 1];
    const int64_t end = length < std::ssize(starts) ? starts[length] : std::ssize(pool);
    if (start < 0 || end < start || end > std::ssize(pool) || (end - start) % length != 0) {
      return node.Invalid("has ngram_counts ", starts, ", which do not cut its pool of ",
                          pool.size(), " into whole grams");
    }
    for (int64_t i = start; i < end; i += length, ++count) {
      if (count == columns.size()) {
        return node.Invalid("has more grams than its ", columns.size(), " ngram_indexes");
      }
      if (length < least || length > most) continue;
      grams.push_back({{pool.begin() + i, pool.begin() + i + length}, columns[count]});
    }
  }
  return grams;
}

absl::Status LoadVectorizer(NodeReader& node) {
  constexpr int64_t kMostColumns = 1 << 27;
  const std::vector<int64_t> columns = node.Ints("ngram_indexes");
  int64_t width = 0;
  for (const int64_t column : columns) {
    if (column < 0 || column >= kMostColumns) {
      return node.Invalid("has ", column, " in ngram_indexes, which is not in [0, ", kMostColumns,
                          ")");
    }
    width = std::max(width, column + 1);
  }

  // Strings are numbered, in the pool and in the input alike.
  std::vector<int64_t> pool = node.Ints("pool_int64s", {});
  Edge tokens = Edge::kNone;
  if (pool.empty()) {
    WordList words;
    std::map<std::string, int64_t> places;
    for (const std::string& word : node.Strings("pool_strings")) {
      pool.push_back(places.try_emplace(word, std::ssize(words)).first->second);
      if (places.size() > words.size()) words.push_back(word);
    }
    tokens = PlacesAmong(node, node.AddConstant(VectorTensor(words)), std::ssize(words),
                         TextIn(node, 0));
  } else {
    tokens = node.Add(Cast{DType::kInt64}, {node.input(0)});
  }
  FRIEZE_ASSIGN(const auto grams, GramsIn(node, pool, columns));
  Wire y = {&node, node.Add(CountGrams(grams, width, node.Int("max_skip_count")), {tokens})};

  enum class Mode : uint8_t { kCounts, kWeights, kBoth };
  const Mode mode = node.Choice<Mode>(
      "mode", {{"TF", Mode::kCounts}, {"IDF", Mode::kWeights}, {"TFIDF", Mode::kBoth}});
  if (mode == Mode::kWeights) y = Min(y, 1);
  const std::vector<float> weights = node.Floats("weights", {});
  if (mode == Mode::kCounts || weights.empty()) return node.Return(y);
  if (weights.size() != columns.size()) {
    return node.Invalid("has ", Count(std::ssize(weights), "weight"), " for ",
                        Count(std::ssize(columns), "gram"));
  }
  FRIEZE_ASSIGN(Tensor by_column, AllocateTensor(DType::kFloat32, Shape{width}));
  float* const factors = MutableData<float>(by_column);
  std::fill_n(factors, width, 0);
  for (size_t i = 0; i < columns.size(); ++i) factors[columns[i]] = weights[i];
  for (size_t i = 0; i < columns.size(); ++i) {
    if (factors[columns[i]] != weights[i]) return node.Lacks("two weights for one column");
  }
  return node.Return(y * Wire{&node, node.AddConstant(by_column)});
}

absl::Status LoadTokenizer(NodeReader& node) {
  Tokenize op = {.least_characters = node.Int("mincharnum"),
                 .marks = node.Bool("mark"),
                 .padding = node.String("pad_value")};
  if (node.Has("separators")) {
    op.separators = node.Strings("separators");
  } else {
    op.token = node.String("tokenexp");
  }
  if (op.token.empty() && op.separators.empty()) return node.Invalid("has no pattern");
  // Either asks for every character, a newline too.
  if (op.token == "." || op.separators == WordList{""}) op.token = "(?s).";
  return node.Emit(std::move(op), {node.input(0)});
}

absl::Status LoadMurmurHash(NodeReader& node) {
  return node.Emit(MurmurHash{.seed = static_cast<uint32_t>(node.Int("seed", 0)),
                              .is_signed = !node.Bool("positive", true)},
                   {node.input(0)});
}

}  // namespace

Entries StringEntries() {
  return {
      {"MurmurHash3", LoadMurmurHash, kMicrosoft},
      {"RegexFullMatch", LoadMatch},
      {"StringConcat", LoadStringConcat},
      {"StringNormalizer", LoadStringNormalizer},
      {"StringSplit", LoadStringSplit},
      {"TfIdfVectorizer", LoadVectorizer},
      {"Tokenizer", LoadTokenizer, kMicrosoft},
  };
}

}  // namespace frieze::onnx
