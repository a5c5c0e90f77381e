// What a session promises to a service: docs/service.md.

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <optional>
#include <thread>

#include "api/front_end.h"
#include "frieze/frieze.h"
#include "tests/api/failure.h"
#include "tests/loaders/model_text.h"
#include "tests/loaders/onnx_text.h"
#include "tests/support/ops.h"

namespace frieze::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

Model Of(const std::string& graph) {
  return Model::Load(WriteScratchFile("service.onnx", OnnxText(graph)));
}

std::string Sized(std::string_view name, const Names& sizes, int type = 1) {
  std::string dims;
  for (const std::string& size : sizes) {
    dims += std::isdigit(size[0]) ? Cat("dim { dim_value: ", size, " } ")
                                  : Cat("dim { dim_param: '", size, "' } ");
  }
  return Cat("input { name: '", name, "' type { tensor_type { elem_type: ", type, " shape { ", dims,
             "} } } } ");
}

std::string Weights(std::string_view name, const Shape& shape) {
  const Tensor values = RandomTensor(shape);
  std::string text = Cat("initializer { name: '", name, "' data_type: 1 dims: ", shape);
  for (const float value : values.values<float>()) text += Cat(" float_data: ", value / 8.0);
  return text + " } ";
}

// y = the greatest of each row of x xᵀ, which takes n * n floats on the way.
Model Gram() {
  return Of(Sized("x", {"n", "4"}) + Step("Transpose", {"x"}, {"t"}) +
            Step("MatMul", {"x", "t"}, {"g"}) + Step("ReduceMax", {"g"}, {"y"}, List("axes", 1)) +
            Out({"y"}));
}

// Convolutions, a Concat, attention, a size that the data decide, and a loop.
Model Mixture() {
  const std::string body = Inner("body", {"i", "go", "a"}, Step("Tanh", {"a"}, {"b"}), {"go", "b"});
  return Of(
      Sized("x", {"1", "16", "h", "32"}) + Weights("w", {16, 16, 3, 3}) + Weights("m", {30, 48}) +
      "initializer { name: 'n' data_type: 7 int64_data: 3 } " + Step("Conv", {"x", "w"}, {"c"}) +
      Step("Relu", {"c"}, {"r"}) + Step("Concat", {"r", "c"}, {"j"}, Int("axis", 1)) +
      Step("MatMul", {"j", "m"}, {"q"}) +
      Step("Transpose", {"q"}, {"k"}, "attribute { name: 'perm' type: INTS ints: [0,1,3,2] }") +
      Step("MatMul", {"q", "k"}, {"s"}) + Step("Softmax", {"s"}, {"p"}) +
      Step("MatMul", {"p", "q"}, {"v"}) + Step("Loop", {"n", "", "v"}, {"y"}, body) +
      Step("NonZero", {"r"}, {"z"}) + Out({"y", "z", "q"}));
}

std::string Bits(const Outputs& outputs) {
  std::string bits;
  for (const NamedValue& output : outputs) {
    const Tensor& tensor = output.value.tensor();
    bits.append(static_cast<const char*>(tensor.data()), tensor.byte_size());
  }
  return bits;
}

std::string Try(const Session& session, const Shape& shape, const RunOptions& options = {}) {
  return Failure([&] { session.Run({{"x", RandomTensor(shape)}}, options); });
}

TEST(Threads, EightWithMixedSizesGetTheBitsThatOneGets) {
  const std::vector<int64_t> heights = {3, 10, 37, 18, 64};
  const Model model = Mixture();
  const Session alone(model, {.threads = 1});
  std::vector<Tensor> inputs;
  std::vector<std::string> expected;
  for (const int64_t height : heights) {
    inputs.push_back(RandomTensor({1, 16, height, 32}));
    expected.push_back(Bits(alone.Run({{"x", inputs.back()}})));
  }

  for (const size_t limit : {size_t{0}, size_t{1} << 30}) {
    const Session shared(model, {.memory_limit = limit});
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (size_t thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (size_t run = 0; run < 24; ++run) {
          const size_t which = (thread + run / 3) % inputs.size();
          EXPECT_TRUE(Bits(shared.Run({{"x", inputs[which]}})) == expected[which]);
          if (thread == 0 && run % 8 == 0) shared.Trim();
        }
      });
    }
  }
}

TEST(Threads, ASessionRunsAndIsDestroyedInAForkedChild) {
  std::optional<Session> session(Mixture());
  const Tensor x = RandomTensor({1, 16, 40, 32});
  const std::string expected = Bits(session->Run({{"x", x}}));
  const std::jthread busy([&, copy = &*session](const std::stop_token& stop) {
    while (!stop.stop_requested()) copy->Run({{"x", x}});
  });
  for (int round = 0; round < 5; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      const bool is_right = Bits(session->Run({{"x", x}})) == expected;
      session.reset();
      _exit(is_right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST(Deadlines, LeaveTheSessionGoodWhereverTheyFall) {
  const Session session(Mixture());
  const Tensor x = RandomTensor({1, 16, 64, 32});
  const std::string expected = Bits(session.Run({{"x", x}}));
  for (int microseconds = 0; microseconds < 2000; microseconds += 50) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    EXPECT_THAT(Failure([&] {
                  EXPECT_TRUE(Bits(session.Run({{"x", x}}, {.deadline = end})) == expected);
                }),
                testing::AnyOf("ok", "deadline: the run passed its deadline"));
    EXPECT_TRUE(Bits(session.Run({{"x", x}})) == expected);
  }
}

TEST(Deadlines, AnotherThreadStopsALoopThatNeverEnds) {
  const std::string body = Inner("body", {"i", "go", "a"}, Step("Neg", {"a"}, {"b"}), {"go", "b"});
  const Session session(Of(In("x", 1) + Step("Loop", {"", "", "x"}, {"y"}, body) + Out({"y"})));
  const std::jthread runner([&](const std::stop_token& stop) {
    EXPECT_EQ(Try(session, {2}, {.stop_token = stop}), "deadline: the run was stopped");
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

TEST(MemoryLimit, RefusesARunAndLeavesTheSessionGood) {
  const Session session(Gram(), {.memory_limit = 1 << 20});
  EXPECT_EQ(Try(session, {400, 4}), "ok");  // 400 * 400 * 4 bytes is 0.6 MiB.
  EXPECT_THAT(Try(session, {1024, 4}),
              AllOf(StartsWith("out of memory"), HasSubstr("(MatMul) needs 4 MiB"),
                    HasSubstr("the memory limit is 1 MiB")));
  for (const int64_t n : {300, 450, 20, 450}) EXPECT_EQ(Try(session, {n, 4}), "ok");
}

TEST(MemoryLimit, CountsLoopsAndStrings) {
  const std::string body = Inner("body", {"i", "go"}, Step("Neg", {"x"}, {"b"}), {"go", "b"});
  const Session loop(Of(In("x", 1) + Step("Loop", {"", ""}, {"y"}, body) + Out({"y"})),
                     {.memory_limit = 1 << 20});
  EXPECT_THAT(Try(loop, {1000}), StartsWith("out of memory"));

  const Session text(
      Of(In("x", 8) + Step("Concat", {"x", "x"}, {"y"}, Int("axis", 0)) + Out({"y"})),
      {.memory_limit = 1 << 20});
  EXPECT_THAT(Failure([&] {
                text.Run({{"x", Tensor(DType::kString, {100'000})}});
              }),
              StartsWith("out of memory"));
}

TEST(MemoryLimit, DoesNotCountOutputsThatTheCallerKeeps) {
  const Session session(Of(In("x", 1) + Step("Neg", {"x"}, {"y"}) + Out({"y", "x"})),
                        {.memory_limit = 1 << 20});
  std::vector<Outputs> kept;
  kept.reserve(10);
  for (int run = 0; run < 10; ++run) kept.push_back(session.Run({{"x", RandomTensor({100'000})}}));
  EXPECT_EQ(Bits(kept.front()), Bits(kept.back()));
}

TEST(MemoryEstimate, IsTheLeastLimitUnderWhichTheRunsPass) {
  const std::string ones = Step("Shape", {"x"}, {"s"}) + Step("ConstantOfShape", {"s"}, {"o"}) +
                           Step("Exp", {"x"}, {"e"});
  const std::vector<std::pair<Model, Shape>> cases = {
      {Gram(), {500, 4}},
      {Mixture().Select({.outputs = {"v", "j"}}), {1, 16, 50, 32}},
      {Of(In("x", 1) + ones + Step("Pow", {"e", "o"}, {"y"}) + Out({"y", "x", "o"})), {1200, 1000}},
  };
  for (const auto& row : cases) {
    const MemoryEstimate estimate = Session(row.first).EstimateMemory({{"x", row.second}});
    EXPECT_TRUE(estimate.complete);
    const auto twice = [&](size_t limit) {
      const Session session(row.first, {.memory_limit = limit});
      const std::string first = Try(session, row.second);
      return first == "ok" ? Try(session, row.second) : first;
    };
    EXPECT_EQ(twice(estimate.bytes), "ok");
    EXPECT_THAT(twice(estimate.bytes / 2), StartsWith("out of memory"));
  }
  EXPECT_NEAR(Session(Gram()).EstimateMemory({{"x", {10'000, 4}}}).bytes, 4e8, 4e6);
}

TEST(MemoryEstimate, SaysWhatItCannotKnow) {
  EXPECT_FALSE(Session(Mixture()).EstimateMemory({{"x", {1, 16, 9, 32}}}).complete);
  const Session sums(Of(Sized("x", {"8"}) + Sized("axis", {}, 7) +
                        Step("CumSum", {"x", "axis"}, {"y"}) + Out({"y"})));
  EXPECT_FALSE(sums.EstimateMemory({}).complete);

  const Session session(Gram());
  const auto failure = [&](const std::map<std::string, Shape>& shapes) {
    return Failure([&] { session.EstimateMemory(shapes); });
  };
  EXPECT_THAT(failure({}), AllOf(StartsWith("invalid input"), HasSubstr("\"x\"")));
  EXPECT_THAT(failure({{"x", {3, 5}}}), HasSubstr("the model wants [n, 4]"));
  EXPECT_THAT(failure({{"x", {-1, 4}}}), StartsWith("invalid input"));
  EXPECT_THAT(failure({{"z", {1, 4}}}), HasSubstr("no input \"z\""));
}

TEST(Seeds, RepeatTheDrawsOfASessionOrOfARun) {
  const Model model = Of(In("x", 1) + Step("RandomUniformLike", {"x"}, {"a"}) +
                         Step("RandomUniformLike", {"x"}, {"b"}) + Out({"a", "b"}));
  const auto draw = [](const Session& session, const RunOptions& options = {}) {
    return Bits(session.Run({{"x", RandomTensor({8})}}, options));
  };
  const Session one(model, {.seed = 7}), two(model, {.seed = 7}), unseeded(model);
  const std::string first = draw(one), second = draw(one);
  EXPECT_NE(first, second);
  EXPECT_NE(first.substr(0, 32), first.substr(32));
  EXPECT_EQ(draw(two), first);
  EXPECT_EQ(draw(two, {.seed = 0}), draw(unseeded, {.seed = 0}));
  EXPECT_EQ(draw(two), second);
  EXPECT_NE(draw(Session(model, {.seed = 8})), first);
  EXPECT_NE(draw(unseeded), draw(Session(model)));
}

class Buffers : public testing::Test {
 protected:
  Session session_ =
      Session(Of(In("x", 1) + Step("Neg", {"x"}, {"y"}) + Step("Add", {"x", "x"}, {"twice"}) +
                 Step("NonZero", {"x"}, {"where"}) + Step("Identity", {"y"}, {"same"}) +
                 Out({"y", "twice", "where", "same"})));
  std::vector<float> x_ = {1, 0, 3};
};

TEST_F(Buffers, TakeTheOutputsWhereverThoseAreMade) {
  std::vector<float> y(4, 9), same(3);
  std::array<int64_t, 3> where = {9, 9, 9};
  for (int run = 0; run < 3; ++run) {
    const Outputs outputs = session_.Run({{"x", Tensor::View(x_, {3})}},
                                         {.buffers = {{"same", same}, {"y", y}, {"where", where}}});
    EXPECT_THAT(y, ElementsAre(-1, 0, -3, 9));
    EXPECT_THAT(same, ElementsAre(-1, 0, -3));
    EXPECT_THAT(where, ElementsAre(0, 2, 9));
    EXPECT_EQ(outputs["y"].tensor().data(), y.data());
    EXPECT_THAT(outputs["where"].tensor().shape(), ElementsAre(1, 2));
  }
  session_.Run({{"x", RandomTensor({3})}});
  EXPECT_THAT(same, ElementsAre(-1, 0, -3));
}

TEST_F(Buffers, MayBeTheMemoryOfAnInput) {
  const Outputs outputs = session_.Run({{"x", Tensor::View(x_, {3})}}, {.buffers = {{"y", x_}}});
  EXPECT_THAT(x_, ElementsAre(-1, 0, -3));
  EXPECT_EQ(outputs["twice"].values<float>()[2], 6);
}

TEST_F(Buffers, SpareTheSessionItsOwn) {
  const Session session(Of(In("x", 1) + Step("Neg", {"x"}, {"y"}) + Out({"y"})),
                        {.memory_limit = 4096});
  std::vector<float> y(100'000);
  EXPECT_EQ(Try(session, {100'000}, {.buffers = {{"y", y}}}), "ok");
}

TEST_F(Buffers, ThatDoNotFitAreRefused) {
  std::vector<float> small(2), right(3);
  std::vector<double> wide(3);
  const std::vector<std::pair<RunOptions, std::string>> cases = {
      {{.buffers = {{"y", small}}}, "has room for 2, but the output has shape [3]"},
      {{.buffers = {{"y", wide}}}, "holds float64, but the output is float32"},
      {{.buffers = {{"y", DType::kFloat32, nullptr, 3}}}, "is null"},
      {{.buffers = {{"y", right}, {"twice", right}}}, "overlaps the one for \"y\""},
      {{.buffers = {{"y", right}, {"y", small}}}, "is given twice"},
      {{.buffers = {{"z", right}}}, "no output \"z\""},
      {{.outputs = {"twice"}, .buffers = {{"y", right}}}, "is not asked for"},
  };
  for (const auto& [options, message] : cases) {
    EXPECT_THAT(Try(session_, {3}, options),
                AllOf(StartsWith("invalid input"), HasSubstr(message)));
  }
}

TEST(Sessions, DescribeTheirPortsAsTheFileDoes) {
  const Session session(Gram());
  EXPECT_EQ(TypeText(session.inputs().at(0)), "float32[n, 4]");
  EXPECT_EQ(session.outputs().at(0).name, "y");
  EXPECT_EQ(session.outputs().at(0).dtype, DType::kFloat32);
}

TEST(ParseBytes, ReadsAmountsAsPeopleWriteThem) {
  for (const char* text : {"1572864", "1536k", "1.5M", " 1.5 MB ", "1.5MiB", "1572864 B"}) {
    EXPECT_EQ(tooling::ParseBytes(text), 1572864) << text;
  }
  for (const char* text : {"", "M", "-1", "1,5G", "1X", "nan", "1e30", "5iB"}) {
    EXPECT_EQ(tooling::ParseBytes(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace frieze::test
