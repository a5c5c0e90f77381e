// The kernels' rates, beside the machine's limits. Each kernel is timed as the optimised plan of a
// small graph, so its weights are packed beforehand, and it runs just as it would in a model.

#include <benchmark/benchmark.h>

#include <atomic>
#include <cstdio>
#include <functional>
#include <random>

#include "api/program.h"
#include "bench/limits.h"
#include "core/machine.h"
#include "kernels/isa.h"
#include "ops/compose.h"
#include "ops/conv.h"
#include "ops/layer_norm.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/softmax.h"

namespace frieze::bench {
namespace {

using benchmark::State;

// What one iteration does, in billions.
struct Work {
  const char* unit;
  double amount;
};
Work Flops(int64_t count) { return {"GFLOP", 1e-9 * count}; }
Work FloatsMoved(int64_t count) { return {"GB", 1e-9 * count * sizeof(float)}; }

// `loop` runs the iterations. It is measured on one thread, and on two.
void Register(const std::string& name, const std::function<Work(State&, const Workers&)>& loop) {
  const auto measure = [loop](State& state) {
    const Work work = loop(state, Workers(static_cast<int>(state.range(0))));
    state.counters[work.unit] = {work.amount, benchmark::Counter::kIsIterationInvariantRate};
  };
  auto* registered = benchmark::RegisterBenchmark(name.c_str(), measure);
  registered->ArgName("threads")->DenseRange(1, std::min(2, AvailableProcessors()));
  registered->UseRealTime()->Unit(benchmark::kMicrosecond);
}

Tensor RandomTensor(const Shape& shape) {
  Tensor tensor(DType::kFloat32, shape);
  std::minstd_rand generator;
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (float& value : tensor.mutable_values<float>()) value = uniform(generator);
  return tensor;
}

// A graph of one output, with values for its inputs.
class Net : public Emitter {
 public:
  explicit Net(Graph& graph) : Emitter(graph, std::make_shared<Origin>()) {}

  Edge Input(const Shape& shape) {
    Declared type = {.dtype = DType::kFloat32, .shape = std::vector<DeclaredSize>()};
    for (const int64_t size : shape) type.shape->push_back({size});
    inputs_.emplace_back(RandomTensor(shape));
    return graph_.AddInput(Cat("x", inputs_.size()), type);
  }
  Edge Weights(const Shape& shape) { return AddConstant(RandomTensor(shape)); }

  void Time(Edge output, State& state, const Workers& workers) {
    graph_.AddOutput("y", output);
    const std::unique_ptr<const Program> program =
        OrThrow(Program::Compile(graph_, options, workers));
    std::vector<const Value*> values;
    for (const Value& input : inputs_) values.push_back(&input);
    const ExecutorPool* plan = OrThrow(program->Choose(values));
    const auto run = [&] { OrThrow(plan->Run(values, {workers}, [](size_t, const Value&) {})); };
    run();  // The first finds the sizes.
    while (state.KeepRunning()) run();
  }

  SessionOptions options;

 private:
  std::vector<Value> inputs_;
};

void RegisterNet(const std::string& name, Work work, const std::function<Edge(Net&)>& build) {
  Register(name, [=](State& state, const Workers& workers) {
    Graph graph;
    Net net(graph);
    net.Time(build(net), state, workers);
    return work;
  });
}

void RegisterLimits() {
  Register("limit/multiply_add", [](State& state, const Workers& workers) {
    std::atomic<int64_t> each = 0;
    while (state.KeepRunning()) {
      workers.For(workers.count(), [&](int64_t, int) { each = MultiplyAddInRegisters(); });
    }
    return Flops(each * workers.count());
  });
  for (const int64_t kibibytes : {256, 8 << 10, 512 << 10}) {
    Register(Cat("limit/read/", kibibytes, "KiB"), [=](State& state, const Workers& workers) {
      Tensor memory(DType::kFloat32, {kibibytes * 256});
      const std::span<float> values = memory.mutable_values<float>();
      std::fill(values.begin(), values.end(), 1.0f);
      const int64_t share = memory.size() / workers.count();
      while (state.KeepRunning()) {
        workers.For(workers.count(),
                    [&](int64_t i, int) { ReadThrough(values.subspan(i * share, share)); });
      }
      return FloatsMoved(memory.size());
    });
  }
}

// Rows by depth by columns. One row is as fast as its weights can be read.
void RegisterProduct(int64_t rows, int64_t depth, int64_t columns) {
  RegisterNet(Cat("gemm/", rows, "x", depth, "x", columns),
              rows == 1 ? FloatsMoved(depth * columns) : Flops(2 * rows * depth * columns),
              [=](Net& net) {
                return net.Add(MatMul(), {net.Input({rows, depth}), net.Weights({depth, columns})});
              });
}

struct Convolution {
  const char* kind;
  int64_t side, inputs, outputs, taps, stride = 1;
};

// FLOPs are those of the definition, so Winograd's method can pass the machine's limit.
void RegisterConvolution(const Convolution& c) {
  const std::string_view kind = c.kind;
  const int64_t groups = kind == "depthwise" ? c.inputs : 1, side = c.side / c.stride;
  const Conv conv = {.window = {.strides = {c.stride, c.stride}, .padding = Padding::kSameUpper},
                     .layout = Layout::kChannelsLast,
                     .filter = {.groups = groups}};
  const Shape filter = {c.outputs, c.inputs / groups, c.taps, c.taps};
  RegisterNet(
      Cat("conv/", kind, "/", c.side, "x", c.side, "x", c.inputs, "_to_", c.outputs, "/", c.taps,
          "x", c.taps, "_stride", c.stride),
      Flops(2 * side * side * c.outputs * filter[1] * c.taps * c.taps), [=](Net& net) {
        net.options.winograd = kind == "winograd";
        return net.Add(conv, {net.Input({1, c.side, c.side, c.inputs}), net.Weights(filter)});
      });
}

void RegisterAttention(int64_t heads, int64_t queries, int64_t keys) {
  constexpr int64_t kDepth = 64;
  RegisterNet(Cat("attention/", heads, "_heads/", queries, "x", keys),
              Flops(4 * heads * queries * keys * kDepth), [=](Net& net) {
                const Edge q = net.Input({1, heads, queries, kDepth});
                const Edge k = net.Input({1, heads, keys, kDepth});
                const Edge v = net.Input({1, heads, keys, kDepth});
                const Wire scores = {&net, net.Add(MatMul{.transpose_b = true}, {q, k})};
                return net.Add(MatMul(), {net.Add(Softmax(), {scores * 0.125}), v});
              });
}

// These read each element once, and write it once.
void RegisterMaps() {
  const Shape shape = {128, 768};
  const Work work = FloatsMoved(2 * shape[0] * shape[1]);
  for (const Op& op : std::initializer_list<Op>{Softmax(), LayerNorm(), LayerNorm{.rms = true},
                                                Unary{UnaryFn::kRelu}, Unary{UnaryFn::kSigmoid},
                                                Unary{UnaryFn::kTanh}, Unary{UnaryFn::kGelu}}) {
    RegisterNet(Cat("map/", op.name(), "/", shape[0], "x", shape[1]), work,
                [=](Net& net) { return net.Add(op, {net.Input(shape)}); });
  }
}

void RegisterReductions(int64_t rows, int64_t columns, int64_t axis) {
  for (const Op& op : std::initializer_list<Op>{Reduce{Reducer::kSum}, Reduce{Reducer::kMax},
                                                ArgReduce{Extreme::kLargest}}) {
    RegisterNet(Cat("reduce/", op.name(), "/", rows, "x", columns, "_axis", axis),
                FloatsMoved(rows * columns), [=](Net& net) {
                  return net.Add(op, {net.Input({rows, columns}), net.AddInt(axis)});
                });
  }
}

void RegisterAll() {
  RegisterLimits();
  RegisterProduct(128, 768, 3072);
  RegisterProduct(16, 384, 1536);
  RegisterProduct(3136, 64, 256);
  RegisterProduct(49, 512, 2048);
  RegisterProduct(1, 768, 3072);
  RegisterConvolution({"direct", 224, 3, 64, 7, 2});
  for (const char* kind : {"direct", "winograd"}) {
    RegisterConvolution({kind, 56, 64, 64, 3});
    RegisterConvolution({kind, 14, 256, 256, 3});
  }
  RegisterConvolution({"depthwise", 56, 144, 144, 3});
  RegisterConvolution({"depthwise", 112, 96, 96, 3, 2});
  RegisterConvolution({"depthwise", 14, 672, 672, 5});
  RegisterAttention(12, 128, 128);
  RegisterAttention(6, 1500, 1500);
  RegisterAttention(12, 1, 1024);
  RegisterMaps();
  RegisterReductions(1024, 1024, 0);
  RegisterReductions(1024, 1024, 1);
  RegisterReductions(1'000'000, 3, 1);
}

}  // namespace
}  // namespace frieze::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    benchmark::AddCustomContext("isa", std::string(frieze::OrThrow(frieze::kernels::SettleIsa())));
    frieze::bench::RegisterAll();
    benchmark::RunSpecifiedBenchmarks();
  } catch (const frieze::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}
