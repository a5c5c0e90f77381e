#include <array>
#include <cmath>
#include <thread>

#include "calls.h"

namespace frieze::test {
namespace {

using ::testing::ElementsAre;

CSession SessionOf(const frieze_model* model, const frieze_session_options* options = nullptr) {
  CSession session;
  EXPECT_OK(frieze_session_new(model, options, session.out()));
  return session;
}

std::vector<float> Found(const frieze_outputs* outputs, const char* name) {
  const frieze_value* value = nullptr;
  EXPECT_OK(frieze_outputs_find(outputs, name, &value));
  return Floats(value);
}

// The model of `session` is freed before any test begins.
class Runs : public testing::Test {
 protected:
  Runs() {
    EXPECT_OK(frieze_session_options_new(session_options.out()));
    EXPECT_OK(frieze_run_options_new(options.out()));
  }

  frieze_status* Feed(const frieze_session* to, const frieze_value* value, const char* name = "x") {
    return frieze_session_run(to, &name, &value, 1, options, outputs.out());
  }

  const std::vector<float> numbers = {1, 2};
  const CValue x = View(numbers, {1, 2});
  CSession session = SessionOf(Twofold());
  CSessionOptions session_options;
  CRunOptions options;
  COutputs outputs;
};

TEST_F(Runs, GiveOutputsThatOutliveTheSession) {
  EXPECT_OK(Feed(session, x));
  session.out();
  EXPECT_THAT(Found(outputs, "negated"), ElementsAre(-1, -2));

  size_t count = 0;
  const char* name = "";
  const frieze_value* value = nullptr;
  EXPECT_OK(frieze_outputs_count(outputs, &count));
  EXPECT_OK(frieze_outputs_at(outputs, 1, &name, &value));
  EXPECT_EQ(count, 2);
  EXPECT_STREQ(name, "twice");
  EXPECT_THAT(Floats(value), ElementsAre(1, 2, 1, 2));
  EXPECT_REFUSED(frieze_outputs_at(outputs, 2, &name, &value), "no output 2 among 2");
  EXPECT_REFUSED(frieze_outputs_find(outputs, "twise", &value), "twice");
}

TEST_F(Runs, GiveOutputsThatOutliveTheInputs) {
  std::vector<float> passing = {3, 4};
  const CModel same = ModelOf(std::string(kInputX) + "output { name: 'x' }");
  EXPECT_OK(Feed(SessionOf(same), View(passing, {1, 2})));
  passing[0] = 0;
  EXPECT_THAT(Found(outputs, "x"), ElementsAre(3, 4));
}

TEST_F(Runs, TakeAnotherRunsOutput) {
  EXPECT_OK(Feed(session, x));
  const COutputs first = std::move(outputs);
  const frieze_value* twice = nullptr;
  EXPECT_OK(frieze_outputs_find(first, "twice", &twice));
  EXPECT_OK(Feed(session, twice));
  EXPECT_THAT(Found(outputs, "negated"), ElementsAre(-1, -2, -1, -2));
}

TEST_F(Runs, RefuseInputsThatDoNotFitAndGoOn) {
  const std::array<int64_t, 2> integers = {1, 2};
  CValue wrong;
  EXPECT_OK(frieze_tensor_view(FRIEZE_INT64, integers.data(), 2, integers.data(), 2, wrong.out()));
  EXPECT_REFUSED(Feed(session, wrong), "int64");
  EXPECT_OK(frieze_value_of_items(FRIEZE_SEQUENCE, nullptr, 0, wrong.out()));
  EXPECT_REFUSED(Feed(session, wrong), "sequence");
  EXPECT_REFUSED(Feed(session, View(numbers, {2, 1})), "[2, 1]");
  EXPECT_REFUSED(Feed(session, x, "y"), "no input \"y\"");
  EXPECT_REFUSED(Feed(session, nullptr), "null for a value");
  EXPECT_REFUSED(Feed(session, x, nullptr), "null for a name");
  EXPECT_REFUSED(frieze_session_run(session, nullptr, nullptr, 0, nullptr, outputs.out()), "\"x\"");
  EXPECT_OK(Feed(session, x));
}

TEST_F(Runs, GiveOnlyTheOutputsThatArePicked) {
  EXPECT_OK(frieze_run_options_add_output(options, "twice"));
  EXPECT_OK(Feed(session, x));
  EXPECT_THAT(Found(outputs, "twice"), ElementsAre(1, 2, 1, 2));
  EXPECT_REFUSED(frieze_outputs_find(outputs, "negated", nullptr), "negated");

  EXPECT_OK(frieze_run_options_add_output(options, "nothing"));
  EXPECT_REFUSED(Feed(session, x), "no output \"nothing\"");
}

TEST_F(Runs, WriteToTheCallersBuffer) {
  std::array<float, 3> buffer = {0, 0, 9};
  EXPECT_OK(frieze_run_options_add_buffer(options, "negated", FRIEZE_FLOAT32, buffer.data(), 3));
  EXPECT_OK(Feed(session, x));
  EXPECT_THAT(buffer, ElementsAre(-1, -2, 9));

  const std::vector<float> more(4);
  EXPECT_REFUSED(Feed(session, View(more, {2, 2})), "has room for 3");
  EXPECT_REFUSED(frieze_run_options_add_buffer(options, "twice", FRIEZE_FLOAT32, nullptr, 4),
                 "null");
  EXPECT_OK(frieze_run_options_new(options.out()));
  EXPECT_OK(frieze_run_options_add_buffer(options, "negated", FRIEZE_INT32, buffer.data(), 3));
  EXPECT_REFUSED(Feed(session, x), "holds int32");
}

TEST_F(Runs, TimeOut) {
  EXPECT_OK(frieze_run_options_set_timeout(options, 0));
  EXPECT_FAILS(Feed(session, x), FRIEZE_DEADLINE, "deadline");
  for (const double seconds : {1e6, 1e300, HUGE_VAL}) {
    EXPECT_OK(frieze_run_options_set_timeout(options, seconds));
    EXPECT_OK(Feed(session, x));
  }
  EXPECT_REFUSED(frieze_run_options_set_timeout(options, -1), "timeout");
  EXPECT_REFUSED(frieze_run_options_set_timeout(options, NAN), "timeout");
}

TEST_F(Runs, AreCancelledFromAnotherThread) {
  const CSession endless = SessionOf(ModelOf(std::string(kInputX) + R"(
      node { op_type: 'Loop' input: ['', '', 'x'] output: 'y'
             attribute { name: 'body' type: GRAPH g {
               input { name: 'i' } input { name: 'go' } input { name: 'a' }
               node { op_type: 'Neg' input: 'a' output: 'b' }
               output { name: 'go' } output { name: 'b' } } } }
      output { name: 'y' })"));
  CCancel cancel;
  EXPECT_OK(frieze_cancel_new(cancel.out()));
  EXPECT_OK(frieze_run_options_set_cancel(options, cancel));
  EXPECT_OK(Feed(session, x));

  const std::jthread runner([&] { EXPECT_FAILS(Feed(endless, x), FRIEZE_DEADLINE, "stopped"); });
  EXPECT_OK(frieze_cancel_request(cancel));
  cancel.out();
}

TEST_F(Runs, KeepToAMemoryLimit) {
  EXPECT_OK(frieze_session_options_set_memory_limit(session_options, 1 << 20));
  const CSession limited = SessionOf(Twofold(), session_options);
  const std::vector<float> many(1'000'000);
  const std::vector<int64_t> shape = {500'000, 2};
  EXPECT_FAILS(Feed(limited, View(many, shape)), FRIEZE_OUT_OF_MEMORY, "limit");
  EXPECT_OK(frieze_session_trim(limited));
  EXPECT_OK(Feed(limited, x));

  const char* name = "x";
  const int64_t* sizes = shape.data();
  const size_t rank = 2;
  size_t bytes = 0;
  bool complete = false;
  EXPECT_OK(frieze_session_estimate_memory(limited, &name, &sizes, &rank, 1, &bytes, &complete));
  EXPECT_GE(bytes, 3 * many.size() * sizeof(float));  // The outputs alone.
  EXPECT_TRUE(complete);
}

TEST_F(Runs, DrawAlikeUnderOneSeed) {
  const CModel model = ModelOf(std::string(kInputX) + R"(
      node { op_type: 'RandomUniformLike' input: 'x' output: 'y' } output { name: 'y' })");
  const auto draw = [&](uint64_t session_seed) {
    EXPECT_OK(frieze_session_options_set_seed(session_options, session_seed));
    EXPECT_OK(Feed(SessionOf(model, session_options), x));
    return Found(outputs, "y");
  };
  EXPECT_EQ(draw(1), draw(1));
  EXPECT_NE(draw(1), draw(2));
  EXPECT_OK(frieze_run_options_set_seed(options, 3));
  EXPECT_EQ(draw(1), draw(2));
}

TEST_F(Runs, TakeTheSessionsOptions) {
  EXPECT_OK(frieze_session_options_set_threads(session_options, 1));
  EXPECT_OK(frieze_session_options_set_optimize(session_options, false));
  EXPECT_OK(frieze_session_options_set_winograd(session_options, false));
  EXPECT_OK(Feed(SessionOf(Twofold(), session_options), x));
  EXPECT_THAT(Found(outputs, "negated"), ElementsAre(-1, -2));

  EXPECT_OK(frieze_session_options_set_threads(session_options, -1));
  EXPECT_REFUSED(frieze_session_new(Twofold(), session_options, session.out()), "threads");
}

TEST(Session, NamesAnOpThatFriezeLacks) {
  const CModel model = ModelOf(std::string(kInputX) + R"(
      node { op_type: 'Unheard' input: 'x' output: 'y' } output { name: 'y' })");
  CSession session;
  EXPECT_FAILS(frieze_session_new(model, nullptr, session.out()), FRIEZE_UNSUPPORTED, "Unheard");
}

}  // namespace
}  // namespace frieze::test
