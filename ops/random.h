// Random numbers, which are those of TensorFlow on a CPU.
//
// A stream is a key, uint64[1], and a counter, uint64[2], of the Philox generator. Only NextStream
// has any state. The ops that draw are plain functions of a stream, which is their inputs 1 and 2.
// Their input 3, if it is present, is TensorFlow's code for the generator, and must mean Philox.

#ifndef FRIEZE_OPS_RANDOM_H_
#define FRIEZE_OPS_RANDOM_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/op.h"

namespace frieze {

inline constexpr int32_t kPhiloxCode = 1;

// Gives a stream that starts where the one from its last run ended. Its length is `blocks` times
// the product of all the elements of the inputs. If both seeds are 0, each session picks its own.
// A run that has a seed takes its streams from that instead.
struct NextStream {
  int64_t seed = 0;
  int64_t seed2 = 0;
  uint64_t blocks = 256;

  static constexpr Traits kTraits = {.random = true};
  std::string_view name() const { return "NextStream"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Gives the stream for a vector of two integers.
struct StreamOfSeed {
  std::string_view name() const { return "StreamOfSeed"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

enum class Distribution {
  kUniform,          // Floats in [0, 1).
  kNormal,           // Floats with mean 0 and variance 1.
  kTruncatedNormal,  // Those of them that are within 2 of the mean.
  kIntegers,         // From input 4 to before input 5; or without those, any of the dtype.
};

// Independent samples, in the shape that input 0 lists.
struct Random {
  Distribution distribution;
  std::optional<DType> dtype = {};  // That of input 4, if it is empty.

  std::string_view name() const { return "Random"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// For each row of logits in input 0, as many classes as input 4 says. A class whose logit is not
// finite is never drawn, and a row with no other gives the number of classes.
struct Multinomial {
  std::string_view name() const { return "Multinomial"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

// Input 0, in a random order along its first axis.
struct RandomShuffle {
  std::string_view name() const { return "RandomShuffle"; }
  void Rules(Solver& s) const;
  KernelOr Bind(Binder& b) const;
};

}  // namespace frieze

#endif  // FRIEZE_OPS_RANDOM_H_
