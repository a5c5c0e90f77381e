#include "ops/random.h"

#include "core/tensors.h"
#include "loaders/tensorflow/entries.h"
#include "loaders/tensorflow/wires.h"
#include "ops/compose.h"
#include "ops/shape_of.h"

namespace frieze::tensorflow {
namespace {

// Where an op gets its stream.
enum class From { kState, kSeed, kKey };

// The stream of a stateful op. It is as long as TensorFlow's, so that later runs agree too.
Edges StreamFromState(NodeReader& node, uint64_t blocks, Edges factors) {
  return node.Add(NextStream{node.Int("seed", 0), node.Int("seed2", 0), blocks}, std::move(factors),
                  2);
}

Wire RowsOf(NodeReader& node, Edge x) { return {&node, node.Add(ShapeOf{.end = 1}, {x})}; }

// The first four inputs of an op that draws.
Edges Drawing(NodeReader& node, const Edges& stream) {
  return {node.input(0), stream[0], stream[1], Edge::kNone};
}

Edges SampleInputs(NodeReader& node, From from) {
  if (from == From::kKey) return node.FirstInputs(4);
  return Drawing(node, from == From::kSeed ? node.Add(StreamOfSeed{}, {node.input(1)}, 2)
                                           : StreamFromState(node, 256, {IndexInput(node, 0)}));
}

Loader Samples(Distribution distribution, From from) {
  return [=](NodeReader& node) {
    const DType usual = distribution == Distribution::kIntegers ? DType::kUInt64 : DType::kFloat32;
    return node.Emit(Random{distribution, node.Type("dtype", usual)}, SampleInputs(node, from));
  };
}

// Input `bounds` is the least value, and the next is the limit.
Loader BoundedIntegers(From from, int bounds) {
  return [=](NodeReader& node) {
    Edges inputs = SampleInputs(node, from);
    inputs.insert(inputs.end(), {node.input(bounds), node.input(bounds + 1)});
    return node.Emit(Random{Distribution::kIntegers}, inputs);
  };
}

absl::Status EmitMultinomial(NodeReader& node, const Edges& stream) {
  Edges inputs = Drawing(node, stream);
  inputs.push_back(node.input(1));
  return node.Emit(Cast{node.Type("output_dtype", DType::kInt64)},
                   {node.Add(Multinomial{}, inputs)});
}

absl::Status LoadMultinomial(NodeReader& node) {
  const Wire fours = (IndexInput(node, 1) + 3) / 4;
  const uint64_t blocks = node.TypeIfAny("T") == DType::kFloat64 ? 2048 : 1024;
  return EmitMultinomial(node, StreamFromState(node, blocks, {RowsOf(node, node.input(0)), fours}));
}

absl::Status LoadStatelessMultinomial(NodeReader& node) {
  return EmitMultinomial(node, node.Add(StreamOfSeed{}, {node.input(2)}, 2));
}

absl::Status LoadRandomShuffle(NodeReader& node) {
  const Wire blocks = (RowsOf(node, node.input(0)) + 2) / 4;  // A word for each row but the last.
  return node.Emit(RandomShuffle{}, Drawing(node, StreamFromState(node, 1, {blocks})));
}

absl::Status LoadStatelessShuffle(NodeReader& node) {
  return node.Emit(RandomShuffle{}, node.FirstInputs(4));
}

absl::Status LoadGetAlg(NodeReader& node) {
  return node.Return(node.AddConstant(ScalarTensor(kPhiloxCode)));
}

absl::Status LoadGetKeyCounter(NodeReader& node) {
  return node.Emit(StreamOfSeed{}, {node.input(0)}, 2);
}

absl::Status LoadGetKeyCounterAlg(NodeReader& node) {
  const Edges stream = node.Add(StreamOfSeed{}, {node.input(0)}, 2);
  return node.Return({stream[0], stream[1], node.AddConstant(ScalarTensor(kPhiloxCode))});
}

}  // namespace

Entries RandomEntries() {
  using enum Distribution;
  return {
      {"Multinomial", LoadMultinomial},
      {"RandomShuffle", LoadRandomShuffle},
      {"RandomStandardNormal", Samples(kNormal, From::kState)},
      {"RandomUniform", Samples(kUniform, From::kState)},
      {"RandomUniformInt", BoundedIntegers(From::kState, 1)},
      {"StatelessMultinomial", LoadStatelessMultinomial},
      {"StatelessRandomGetAlg", LoadGetAlg},
      {"StatelessRandomGetKeyCounter", LoadGetKeyCounter},
      {"StatelessRandomGetKeyCounterAlg", LoadGetKeyCounterAlg},
      {"StatelessRandomNormal", Samples(kNormal, From::kSeed)},
      {"StatelessRandomNormalV2", Samples(kNormal, From::kKey)},
      {"StatelessRandomUniform", Samples(kUniform, From::kSeed)},
      {"StatelessRandomUniformFullInt", Samples(kIntegers, From::kSeed)},
      {"StatelessRandomUniformFullIntV2", Samples(kIntegers, From::kKey)},
      {"StatelessRandomUniformInt", BoundedIntegers(From::kSeed, 2)},
      {"StatelessRandomUniformIntV2", BoundedIntegers(From::kKey, 4)},
      {"StatelessRandomUniformV2", Samples(kUniform, From::kKey)},
      {"StatelessShuffle", LoadStatelessShuffle},
      {"StatelessTruncatedNormal", Samples(kTruncatedNormal, From::kSeed)},
      {"StatelessTruncatedNormalV2", Samples(kTruncatedNormal, From::kKey)},
      {"TruncatedNormal", Samples(kTruncatedNormal, From::kState)},
  };
}

}  // namespace frieze::tensorflow
