#include <gmock/gmock.h>

#include <thread>

#include "frieze/frieze.h"
#include "tests/loaders/model_text.h"

namespace frieze {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// peak = max(x * gain, axis 1); odd is something that Frieze lacks.
constexpr std::string_view kGraph = R"(
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: -1 } dim { size: 2 } } } } }
  node { name: "spare" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
  node { name: "gain" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "value" value { tensor { dtype: DT_FLOAT tensor_shape {} float_val: 10 } } } }
  node { name: "axis" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 1 } } } }
  node { name: "scaled" op: "Mul" input: "x" input: "gain" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "peak" op: "Max" input: "scaled" input: "axis" attr { key: "T" value { type: DT_FLOAT } } }
  node { name: "odd" op: "NoSuchOp" input: "x" }
)";

Model Whole() { return Model::Load(WriteScratchFile("graph.pbtxt", kGraph)); }
Model Peak() { return Whole().Select({.outputs = {"peak"}}); }
Tensor X() { return Tensor::Copy<float>({1, 2, 4, 3}, {2, 2}); }

std::vector<float> Floats(const Value& value) {
  return {value.values<float>().begin(), value.values<float>().end()};
}

template <class F>
std::string Thrown(ErrorCode code, const F& f) {
  try {
    f();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code);
    return error.what();
  }
  return "nothing";
}

TEST(Api, RunsAndTheOutputsOutliveTheSession) {
  const Outputs outputs = Session(Peak()).Run({{"x:0", X()}, {"spare", X()}});
  EXPECT_THAT(Floats(outputs["peak"]), ElementsAre(20, 40));
}

TEST(Api, AnUnsupportedOpMattersOnlyToASessionThatNeedsIt) {
  EXPECT_FALSE(Whole().Check().complete);
  EXPECT_THAT(Thrown(ErrorCode::kUnsupported, [] { Session{Whole()}; }), HasSubstr("NoSuchOp"));
}

TEST(Api, AnyTensorMayBeFed) {
  const Model cut = Peak().Select({.inputs = {"scaled"}});
  EXPECT_EQ(TypeText(cut.inputs().at(0)), "float32[scaled_0, scaled_1]");
  EXPECT_THAT(Floats(Session(cut).Run({{"scaled", X()}}).at(0)), ElementsAre(2, 4));
  const Session regained(Peak().Select({.inputs = {"gain"}}));
  EXPECT_THAT(Floats(regained.Run({{"x", X()}, {"gain", Tensor::Copy({-1.F}, {})}}).at(0)),
              ElementsAre(-1, -3));
}

TEST(Api, SizesCanBeNamedAndFixed) {
  const Model named = Peak().WithShapes({{"x", {"rows", -1}}});
  EXPECT_EQ(TypeText(named.outputs()[0]), "float32[rows]");
  EXPECT_EQ(TypeText(named.WithSizes({{"rows", 5}}).outputs()[0]), "float32[5]");
  EXPECT_THAT(Thrown(ErrorCode::kInvalidInput,
                     [&] {
                       named.WithSizes({{"rws", 5}});
                     }),
              HasSubstr("did you mean \"rows\"?"));
  EXPECT_THAT(Thrown(ErrorCode::kInvalidInput,
                     [&] {
                       named.WithShapes({{"x", {1, 3}}});
                     }),
              HasSubstr("the model declares [rows, 2]"));
}

TEST(Api, ABadInputIsNamedWithWhatIsWanted) {
  const Session session(Peak());
  const auto refusal = [&](const std::vector<NamedValue>& inputs) {
    return Thrown(ErrorCode::kInvalidInput, [&] { session.Run(inputs); });
  };
  EXPECT_EQ(refusal({{"x", Tensor(DType::kFloat32, {2, 3})}}),
            "input \"x\" has shape [2, 3], but the model wants [?, 2]");
  EXPECT_THAT(refusal({{"x", Tensor(DType::kInt8, {2, 2})}}), HasSubstr("int8"));
  EXPECT_THAT(refusal({}), HasSubstr("no value is given for input \"x\""));
  EXPECT_THAT(refusal({{"x", X()}, {"x:0", X()}}), HasSubstr("twice"));
  EXPECT_THAT(refusal({{"x", X()}, {"scaled", X()}}), HasSubstr("Model::Select"));
}

TEST(Api, RunOptionsPickOutputsAndStopARun) {
  const Session session(Whole().Select({.outputs = {"scaled", "peak"}}));
  EXPECT_EQ(session.Run({{"x", X()}}, {.outputs = {"peak"}}).size(), 1);
  const auto refusal = [&](ErrorCode code, const RunOptions& options) {
    return Thrown(code, [&] { session.Run({{"x", X()}}, options); });
  };
  EXPECT_THAT(refusal(ErrorCode::kInvalidInput, {.outputs = {"gain"}}), HasSubstr("Model::Select"));
  EXPECT_THAT(refusal(ErrorCode::kDeadline, {.deadline = std::chrono::steady_clock::time_point()}),
              HasSubstr("deadline"));
  const std::stop_source source;
  source.request_stop();
  EXPECT_THAT(refusal(ErrorCode::kDeadline, {.stop_token = source.get_token()}),
              HasSubstr("stopped"));
  EXPECT_THAT(Floats(session.Run({{"x", X()}})["peak"]), ElementsAre(20, 40));
}

TEST(Api, SubnormalsAreTakenAsZeroUnlessTheModelHasOneAsANumber) {
  const Tensor tiny = Tensor::Copy<float>({0x1p-130F, 0}, {1, 2});
  EXPECT_THAT(Floats(Session(Peak()).Run({{"x", tiny}}).at(0)), ElementsAre(0));

  std::string text(kGraph);
  const std::string_view gain = "float_val: 10";
  text.replace(text.find(gain), gain.size(), "float_val: 1e-38");
  const Model model = Model::Load(WriteScratchFile("tiny.pbtxt", text));
  EXPECT_THAT(Floats(Session(model.Select({.outputs = {"peak"}})).Run({{"x", X()}}).at(0)),
              ElementsAre(2 * 1e-38F, 4 * 1e-38F));
}

TEST(Api, ManyThreadsShareOneSession) {
  const Session session(Peak());
  std::vector<std::jthread> threads;
  for (int rows = 1; rows <= 4; ++rows) {
    threads.emplace_back([&session, rows] {
      const std::vector<float> data(2 * rows, static_cast<float>(rows));
      for (int run = 0; run < 200; ++run) {
        EXPECT_EQ(Floats(session.Run({{"x", Tensor::View(data, {rows, 2})}}).at(0)),
                  std::vector<float>(rows, 10.F * static_cast<float>(rows)));
      }
    });
  }
}

}  // namespace
}  // namespace frieze
