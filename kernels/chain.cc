#include "kernels/chain.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "core/dtypes.h"
#include "core/memory.h"

namespace frieze::kernels {
namespace {

// The room for results that a later link will read: half of a small first-level cache.
constexpr int64_t kRoomBytes = 16 << 10;
constexpr int64_t kLongestBlock = 1024;
constexpr int64_t kWidestVector = 16;

class Chain {
 public:
  Chain(const std::vector<DType>& inputs, std::vector<ChainLink> links)
      : input_count_(inputs.size()), links_(std::move(links)) {
    for (const DType dtype : inputs) widths_.push_back(ElementBytes(dtype));
    for (const ChainLink& link : links_) widths_.push_back(ElementBytes(link.dtype));
    const int64_t widest = *std::max_element(widths_.begin(), widths_.end());
    const int64_t fitting = kRoomBytes / (std::max<int64_t>(AssignBuffers(), 1) * widest);
    block_ = std::min(fitting / kWidestVector * kWidestVector, kLongestBlock);
    buffer_bytes_ = block_ * widest;
  }

  void operator()(const Stretch& whole) const {
    alignas(kAlignment) std::byte room[kRoomBytes];
    std::array<const void*, kMaxOperands + kMostLinks> values;
    std::array<int, kMaxOperands + kMostLinks> steps;
    Stretch part;
    for (int64_t begin = 0; begin < whole.count; begin += block_) {
      const int64_t count = std::min(block_, whole.count - begin);
      for (size_t i = 0; i < input_count_; ++i) {
        steps[i] = whole.step[i];
        values[i] = static_cast<const std::byte*>(whole.in[i]) + begin * steps[i] * widths_[i];
      }
      for (size_t i = 0; i < links_.size(); ++i) {
        const ChainLink& link = links_[i];
        int step = 0;
        for (size_t k = 0; k < link.operands.size(); ++k) {
          part.in[k] = values[link.operands[k]];
          step |= part.step[k] = steps[link.operands[k]];
        }
        // What is made only of elements that repeat is itself one that repeats.
        part.count = step == 0 ? 1 : count;
        part.out = i < buffers_.size()
                       ? room + buffers_[i] * buffer_bytes_
                       : static_cast<std::byte*>(whole.out) + begin * widths_.back();
        link.loop(part);
        values[input_count_ + i] = part.out;
        steps[input_count_ + i] = step;
      }
    }
  }

 private:
  // Gives each link but the last a buffer that holds nothing still to be read, and counts them.
  int64_t AssignBuffers() {
    std::vector<size_t> last_reader(widths_.size());
    for (size_t i = 0; i < links_.size(); ++i) {
      for (const int operand : links_[i].operands) last_reader[operand] = i;
    }
    std::vector<size_t> busy_until;  // By buffer.
    for (size_t i = 0; i + 1 < links_.size(); ++i) {
      const auto idle = std::find_if(busy_until.begin(), busy_until.end(),
                                     [&](size_t reader) { return reader < i; });
      buffers_.push_back(idle - busy_until.begin());
      if (idle == busy_until.end()) busy_until.emplace_back();
      busy_until[buffers_.back()] = last_reader[input_count_ + i];
    }
    return std::ssize(busy_until);
  }

  size_t input_count_;
  std::vector<ChainLink> links_;
  std::vector<size_t> widths_;    // By value, in bytes.
  std::vector<int64_t> buffers_;  // By link.
  int64_t block_;
  int64_t buffer_bytes_;
};

}  // namespace

Loop ChainLoop(const std::vector<DType>& inputs, std::vector<ChainLink> links) {
  return Chain(inputs, std::move(links));
}

}  // namespace frieze::kernels
