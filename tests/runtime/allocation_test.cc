#include <atomic>
#include <cstdlib>
#include <new>

#include "ops/concat.h"
#include "ops/control.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/softmax.h"
#include "tests/support/net.h"

namespace {
std::atomic<int64_t> allocations = 0;
}  // namespace

// The elements of a tensor come from malloc, but each block has an owner that is counted here.
void* operator new(size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace frieze::test {
namespace {

class Allocation : public testing::Test, protected Net {
 protected:
  // How many a run makes once it has met its sizes.
  int64_t CountSteady(const std::vector<Value>& inputs) {
    const Workers workers(2);
    const std::unique_ptr<const Program> program = OrThrow(Program::Compile(graph(), {}, workers));
    std::vector<const Value*> pointers;
    pointers.reserve(inputs.size());
    for (const Value& input : inputs) pointers.push_back(&input);
    int64_t before = 0;
    for (int run = 0; run < 4; ++run) {
      before = allocations;
      OrThrow(OrThrow(program->Choose(pointers))->Run(pointers, {workers}, [](size_t, auto) {}));
    }
    return allocations - before;
  }
};

TEST_F(Allocation, IsOnlyForTheShapeAndTheElementsOfEachOutput) {
  const Wire x = Input("f32[N,3,H,W]");
  const Wire y = Tanh(Add(Conv(), {x, Random({8, 3, 3, 3})}));
  const Wire pooled = Add(Pool{Pooling::kMax, {2, 2}}, {Add(Concat{1}, {y, Exp(y) * y})});
  const Wire mean = Add(Reduce{Reducer::kMean}, {pooled, Const("i64 [2,3]")});
  const Wire scores = Add(MatMul(), {mean, Random({16, 10})});
  Output(Add(Reshape(), {Add(Softmax(), {scores}), Add(ShapeOf(), {scores})}));
  EXPECT_EQ(CountSteady({RandomTensor({2, 3, 40, 40})}), 2);
}

TEST_F(Allocation, DoesNotGrowWithTheIterationsOfALoop) {
  Net body;
  body.Input("i64[]");
  const Wire state = body.Input("f32[1,8]");
  body.Output(body.Const("bool 1"));
  body.Output(Tanh(body.Add(MatMul(), {state, body.Random({8, 8})})) + state);
  const Wire limit = Input("i64[]");
  Output(OrThrow(
      AddLoop(*limit.emitter, 1, {limit, Edge::kNone, Input("f32[1,8]")}, body.graph()))[0]);
  EXPECT_EQ(CountSteady({ScalarTensor<int64_t>(50), RandomTensor({1, 8})}),
            CountSteady({ScalarTensor<int64_t>(4), RandomTensor({1, 8})}));
}

}  // namespace
}  // namespace frieze::test
