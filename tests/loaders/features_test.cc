// ai.onnx.ml but for its trees, and the ops on text.

#include <gtest/gtest.h>

#include <map>

#include "core/tensors.h"
#include "tests/loaders/model_text.h"
#include "tests/loaders/onnx_text.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

Outcome RunIn(std::string_view domain, std::string_view op, const std::string& attributes,
              const OperandList& inputs, const Names& outputs) {
  const std::map<DType, int> codes = {{DType::kFloat32, 1},
                                      {DType::kInt32, 6},
                                      {DType::kInt64, 7},
                                      {DType::kString, 8},
                                      {DType::kFloat64, 11}};
  std::string graph = Out(outputs);
  Names names;
  for (const Operand& input : inputs) {
    names.push_back(Cat("x", names.size()));
    graph += In(names.back(),
                codes.at((input.tensor ? *input.tensor : ParseTensor(input.text)).dtype()));
  }
  graph += Step(op, names, outputs, Cat("domain: '", domain, "' ", attributes));
  absl::StatusOr<Graph> loaded = ImportContent(OnnxText(graph, 20));
  return loaded.ok() ? Compute(*std::move(loaded), inputs) : Outcome{loaded.status()};
}

Outcome Ml(std::string_view op, const std::string& attributes, const OperandList& inputs) {
  return RunIn("ai.onnx.ml", op, attributes, inputs,
               op.ends_with("Classifier") ? Names{"y", "z"} : Names{"y"});
}
Outcome Standard(std::string_view op, const std::string& attributes, const OperandList& inputs) {
  return RunIn("", op, attributes, inputs, op == "StringSplit" ? Names{"y", "z"} : Names{"y"});
}
Outcome Microsoft(std::string_view op, const std::string& attributes, const OperandList& inputs) {
  return RunIn("com.microsoft", op, attributes, inputs, {"y"});
}

Tensor Texts(const std::vector<std::string>& texts) { return VectorTensor(texts); }
Tensor Rows(int64_t rows, const std::vector<std::string>& texts) {
  return Reshaped(Texts(texts), Shape{rows, std::ssize(texts) / rows});
}

TEST(Features, AreScaled) {
  const std::string two =
      OnnxAttr("offset", "floats", "[1, 1e9]") + OnnxAttr("scale", "floats", "[2, 4]");
  EXPECT_THAT(Ml("Scaler", two, {"f64 [[3,1000000001]]"}), Yields("f32 [[4,4]]"));
  EXPECT_THAT(Ml("Scaler", two, {"f32[3,1]"}), Fails("Scaler"));
  EXPECT_THAT(Ml("Binarizer", OnnxAttr("threshold", "f", "-0.5"), {"i32 [-1,0]"}),
              Yields("i32 [0,1]"));
  const auto normalize = [](std::string_view norm) {
    return Ml("Normalizer", OnnxAttr("norm", "s", norm), {"i64 [[3,-4],[0,0]]"});
  };
  EXPECT_THAT(normalize("'MAX'"), Yields("f32 [[1,-1.333333],[0,0]]"));
  EXPECT_THAT(normalize("'L1'"), Yields("f32 [[0.428571,-0.571429],[0,0]]"));
  EXPECT_THAT(normalize("'L2'"), Yields("f32 [[0.6,-0.8],[0,0]]"));
}

TEST(Features, AreFilledPickedAndJoined) {
  EXPECT_THAT(Ml("Imputer",
                 OnnxAttr("imputed_value_floats", "floats", "[7, 8]") +
                     OnnxAttr("replaced_value_float", "f", "nan"),
                 {"f32 [[nan,0],[1,nan]]"}),
              Yields("f32 [[7,0],[1,8]]"));
  EXPECT_THAT(Ml("Imputer", OnnxAttr("imputed_value_int64s", "ints", "[7]"), {"i32 [0,1]"}),
              Yields("i32 [7,1]"));
  EXPECT_THAT(Ml("ArrayFeatureExtractor", "", {"str [a,b,c]", "i64 [[2],[0]]"}),
              Yields("str [[c,a]]"));
  EXPECT_THAT(Ml("ArrayFeatureExtractor", "", {"f32[2,3]", "i64 [3]"}), Fails("3"));
  EXPECT_THAT(Ml("FeatureVectorizer", OnnxAttr("inputdimensions", "ints", "[1, 2]"),
                 {"i64 [1,2]", "i64 [[3]]"}),
              Yields("f32 [[1,3,0]]"));
}

TEST(Features, AreEncoded) {
  const std::string categories = OnnxAttr("cats_int64s", "ints", "[5, 2]");
  EXPECT_THAT(Ml("OneHotEncoder", categories, {"f32 [2.5,3]"}), Yields("f32 [[0,1],[0,0]]"));
  EXPECT_THAT(Ml("OneHotEncoder", categories + Int("zeros", 0), {"i64 [2,3]"}),
              Fails("unknown category"));
  const std::string pairs = categories + OnnxAttr("cats_strings", "strings", "['a', 'b']");
  EXPECT_THAT(Ml("CategoryMapper", pairs, {"str [b,c]"}), Yields("i64 [2,-1]"));
  EXPECT_THAT(Ml("CategoryMapper", pairs, {"i64 [5,0]"}), Yields("str [a,_Unused]"));
  EXPECT_THAT(Ml("CategoryMapper", pairs, {"f32 [5]"}), Fails("needs strings or int64"));
  EXPECT_THAT(Ml("LabelEncoder", OnnxAttr("classes_strings", "strings", "['a', 'b']"), {"str [b]"}),
              Yields("i64 [1]"));
  const std::string floats = OnnxAttr("keys_floats", "floats", "[nan, 0, 2, 2]") +
                             OnnxAttr("values_int64s", "ints", "[1, 2, 3, 4]");
  EXPECT_THAT(Ml("LabelEncoder", floats, {"f32 [-nan,-0.0,2,3]"}), Yields("i64 [1,2,4,-1]"));
  EXPECT_THAT(Ml("LabelEncoder", floats, {"i64 [2]"}), Fails("int64"));
}

TEST(LinearModels, Score) {
  const std::string two = OnnxAttr("coefficients", "floats", "[1, 0, 1, 1]") +
                          OnnxAttr("intercepts", "floats", "[0, 1]");
  const std::string labels = OnnxAttr("classlabels_strings", "strings", "['n', 'p']");
  EXPECT_THAT(Ml("LinearRegressor", two + Int("targets", 2), {"i64 [2,3]"}), Yields("f32 [[2,6]]"));
  EXPECT_THAT(Ml("LinearRegressor", two + Int("targets", 3), {"f32[1,2]"}),
              Fails("do not make 3 rows"));
  EXPECT_THAT(Ml("LinearClassifier", two + labels, {"f32 [[2,3],[2,-3]]"}),
              YieldsAll({"str [p,n]", "f32 [[2,6],[2,0]]"}));
  const std::string one =
      OnnxAttr("coefficients", "floats", "[1]") + OnnxAttr("intercepts", "floats", "[0]") + labels;
  EXPECT_THAT(Ml("LinearClassifier", one, {"f32 [3]"}), YieldsAll({"str [p]", "f32 [[-2,3]]"}));
  EXPECT_THAT(
      Ml("LinearClassifier", one + OnnxAttr("post_transform", "s", "'LOGISTIC'"), {"f32 [-1]"}),
      YieldsAll({"str [n]", "f32 [[0.731059,0.268941]]"}));
}

TEST(SupportVectorMachines, HaveFourKernels) {
  struct Case {
    std::string_view kernel, score;
  };
  // The product is 2, and so is the squared distance.
  for (const Case& c : {Case{"'LINEAR'", "3"}, Case{"'POLY'", "9"}, Case{"'RBF'", "1.367879"},
                        Case{"'SIGMOID'", "1.964028"}}) {
    EXPECT_THAT(Ml("SVMRegressor",
                   OnnxAttr("kernel_type", "s", c.kernel) +
                       OnnxAttr("kernel_params", "floats", "[0.5, 1, 3]") + Int("n_supports", 1) +
                       OnnxAttr("support_vectors", "floats", "[1, 1]") +
                       OnnxAttr("coefficients", "floats", "[1]") + OnnxAttr("rho", "floats", "[1]"),
                   {"f32 [[2,0]]"}),
                Yields(Cat("f32 [[", c.score, "]]")));
  }
  EXPECT_THAT(Microsoft("CDist", OnnxAttr("metric", "s", "'euclidean'"),
                        {"f32 [[1e6,0]]", "f32 [[1000003,4],[1e6,0]]"}),
              Yields("f32 [[5,0]]"));
}

TEST(SupportVectorMachines, VoteByPairs) {
  const std::string machine = OnnxAttr("classlabels_ints", "ints", "[7, 8, 9]") +
                              OnnxAttr("vectors_per_class", "ints", "[1, 1, 1]") +
                              OnnxAttr("support_vectors", "floats", "[1, 2, 3]") +
                              OnnxAttr("coefficients", "floats", "[1, -1, -1, 1, 2, -1]");
  const std::string rho = OnnxAttr("rho", "floats", "[0, 0, 0]");
  EXPECT_THAT(Ml("SVMClassifier", machine + rho, {"f32 [[1],[-1]]"}),
              YieldsAll({"i64 [8,7]", "f32 [[-1,-2,1],[1,2,-1]]"}));
  // Odds of 1:2, 1:4 and 2:4, which the coupling meets to within its early stop.
  const std::string odds = OnnxAttr("prob_a", "floats", "[0, 0, 0]") +
                           OnnxAttr("prob_b", "floats", "[0.693147, 1.386294, 0.693147]");
  EXPECT_THAT(Ml("SVMClassifier", machine + rho + odds, {"f32 [[1]]"}),
              YieldsAll({"i64 [8]", "f32 [[0.1429,0.2857,0.5714]]"}, 5e-3));
  EXPECT_THAT(Ml("SVMClassifier", machine + OnnxAttr("rho", "floats", "[0]"), {"f32 [[1]]"}),
              Fails("needs 3 numbers in rho"));
}

TEST(Text, IsJoinedSplitAndMatched) {
  EXPECT_THAT(Standard("StringConcat", "", {"str [[a],[b]]", "str [c,d]"}),
              Yields("str [[ac,ad],[bc,bd]]"));
  EXPECT_THAT(Standard("StringSplit", Int("maxsplit", 1), {Texts({" a\tb c\r\n", "d ", " "})}),
              YieldsAll({Rows(3, {"a", "b c", "d", "", "", ""}), "i64 [2,1,0]"}));
  EXPECT_THAT(Standard("StringSplit", OnnxAttr("delimiter", "s", "'--'"), {Texts({"a----b"})}),
              YieldsAll({Rows(1, {"a", "", "b"}), "i64 [3]"}));
  EXPECT_THAT(Standard("RegexFullMatch", OnnxAttr("pattern", "s", "'a.'"), {Texts({"aé", "abc"})}),
              Yields("bool [1,0]"));
}

TEST(Text, IsNormalized) {
  const std::string upper = OnnxAttr("case_change_action", "s", "'UPPER'"),
                    stop = OnnxAttr("stopwords", "strings", "['été']");
  EXPECT_THAT(Standard("StringNormalizer", upper + stop, {Texts({"Été", "größe σ"})}),
              Yields(Texts({"GRÖßE Σ"})));
  EXPECT_THAT(
      Standard("StringNormalizer", stop + Int("is_case_sensitive", 1), {Texts({"Été", "été"})}),
      Yields(Texts({"Été"})));
  EXPECT_THAT(Standard("StringNormalizer", stop, {Rows(1, {"été", "été"})}), Yields(Rows(1, {""})));
  EXPECT_THAT(Standard("StringNormalizer", upper, {Texts({"\xe9t\xe9"})}), Fails("needs UTF-8"));
  EXPECT_THAT(Standard("StringNormalizer", upper + OnnxAttr("locale", "s", "'tr_TR'"), {"str [i]"}),
              Fails("locale tr_TR"));
}

TEST(Text, IsTokenized) {
  const auto tokenize = [](const std::string& pattern, int least, int mark, const Tensor& texts) {
    return Microsoft(
        "Tokenizer",
        pattern + Int("mincharnum", least) + Int("mark", mark) + OnnxAttr("pad_value", "s", "'#'"),
        {texts});
  };
  const std::string words = OnnxAttr("tokenexp", "s", "'[a-zé]*'");
  EXPECT_THAT(tokenize(words, 2, 0, Texts({"é ab, cd", "été"})),
              Yields(Rows(2, {"ab", "cd", "été", "#"})));
  EXPECT_THAT(tokenize(OnnxAttr("separators", "strings", "[' ', ',+']"), 1, 0, Texts({"a,,b  c"})),
              Yields("str [[a,b,c]]"));
  EXPECT_THAT(tokenize(OnnxAttr("separators", "strings", "['']"), 1, 1, Texts({"é\n"})),
              Yields(Rows(1, {"\2", "é", "\n", "\3"})));
  EXPECT_THAT(tokenize(words, 1, 0, Texts({"\xe9"})), Fails("needs UTF-8"));
  EXPECT_THAT(tokenize(OnnxAttr("tokenexp", "s", "'('"), 1, 0, Texts({"a"})), Fails("bad pattern"));
  // The example in the documentation of Python's mmh3.
  EXPECT_THAT(Microsoft("MurmurHash3", Int("positive", 0), {"str [foo]"}),
              Yields("i32 [-156908512]"));
}

TEST(Text, IsCountedInGrams) {
  const auto count = [](std::string_view mode, int skips, std::string_view starts = "[0, 1]") {
    return Standard(
        "TfIdfVectorizer",
        OnnxAttr("mode", "s", mode) + Int("max_skip_count", skips) + Int("min_gram_length", 1) +
            Int("max_gram_length", 2) + OnnxAttr("pool_strings", "strings", "['a', 'a', 'b']") +
            OnnxAttr("ngram_counts", "ints", starts) + OnnxAttr("ngram_indexes", "ints", "[2, 0]") +
            OnnxAttr("weights", "floats", "[10, 0.5]"),
        {"str [[a,a,b,c],[b,c,c,c]]"});
  };
  EXPECT_THAT(count("'TF'", 0), Yields("f32 [[1,0,2],[0,0,0]]"));
  EXPECT_THAT(count("'TFIDF'", 1), Yields("f32 [[1,0,20],[0,0,0]]"));
  EXPECT_THAT(count("'IDF'", 1), Yields("f32 [[0.5,0,10],[0,0,0]]"));
  EXPECT_THAT(count("'TF'", 0, "[0, 2]"), Fails("whole grams"));
}

}  // namespace
}  // namespace frieze::test
