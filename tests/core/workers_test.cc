#include "core/workers.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <limits>
#include <new>
#include <thread>
#include <vector>

#include "core/run_context.h"
#include "core/subnormals.h"

namespace frieze {
namespace {

using ::testing::Each;

int64_t SumOfIndices(const Workers& workers, int64_t tasks) {
  std::atomic<int64_t> sum = 0;
  workers.For(tasks, [&](int64_t index, int) { sum += index; });
  return sum;
}

TEST(Workers, TreatSubnormalsAsTheCallerDoes) {
  const auto halves = [] {
    std::vector<float> results(4096);
    Workers(0).For(std::ssize(results), [&](int64_t index, int) {
      const volatile float least = std::numeric_limits<float>::min();
      results[index] = least / 2;
    });
    return results;
  };
  std::vector<float> flushed;
  {
    const SubnormalMode mode(true);
    flushed = halves();
  }
  EXPECT_THAT(flushed, Each(0.0f));
  EXPECT_THAT(halves(), Each(0x1p-127f));
}

TEST(Workers, RangesCoverEachIndexOnce) {
  for (const int64_t size : {0, 1, 7, 16, 17, 1000}) {
    std::vector<int> visits(size);
    Workers(0).ForRanges(size, 8, [&](int64_t begin, int64_t end) {
      EXPECT_EQ(begin % 8, 0);
      for (int64_t i = begin; i < end; ++i) ++visits[i];
    });
    EXPECT_THAT(visits, Each(1));
  }
}

TEST(Workers, NestedAndConcurrentLoopsFinish) {
  const Workers workers(0);
  const auto nest = [&] {
    for (int round = 0; round < 200; ++round) {
      workers.For(4, [&](int64_t, int) { EXPECT_EQ(SumOfIndices(workers, 10), 45); });
    }
  };
  const std::jthread other(nest);
  nest();
}

TEST(Workers, AnExceptionReachesTheCaller) {
  const Workers workers(0);
  EXPECT_THROW(workers.For(64, [](int64_t, int) { throw std::bad_alloc(); }), std::bad_alloc);
  EXPECT_EQ(SumOfIndices(workers, 10), 45);
}

TEST(Workers, StopBetweenTheRangesOfOneLoop) {
  for (const int threads : {1, 2}) {
    constexpr int64_t kSize = 1 << 20;
    const std::stop_source source;
    RunContext context = {.stop_token = source.get_token()};
    const RunContext::Scope scope(&context);
    std::atomic<int64_t> done = 0;
    Workers(threads).ForRanges(kSize, 3, [&](int64_t begin, int64_t end) { done += end - begin; });
    EXPECT_EQ(done.exchange(0), kSize);

    const auto stop = [&](int64_t begin, int64_t end) {
      source.request_stop();
      done += end - begin;
    };
    EXPECT_THROW(Workers(threads).ForRanges(kSize, 3, stop), Interruption);
    EXPECT_LT(done, kSize / 100);
  }
}

TEST(Workers, WorkInAForkedChild) {
  const Workers workers(0);
  ASSERT_EQ(SumOfIndices(workers, 100), 4950);
  const pid_t child = fork();
  if (child == 0) _exit(SumOfIndices(workers, 100) == 4950 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace frieze
