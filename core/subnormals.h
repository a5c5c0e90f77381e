// Subnormal floats take some processors a hundred times as long as others, and a state that decays,
// or a weight that training drove towards 0, is full of them.

#ifndef FRIEZE_CORE_SUBNORMALS_H_
#define FRIEZE_CORE_SUBNORMALS_H_

#include <cstdint>

namespace frieze {

// While it lives, this thread's arithmetic reads and gives 0 for what would be subnormal; or, if
// not `flush`, keeps them. The loops of Workers do as their caller does.
class SubnormalMode {
 public:
  explicit SubnormalMode(bool flush);
  SubnormalMode(const SubnormalMode&) = delete;
  SubnormalMode& operator=(const SubnormalMode&) = delete;
  ~SubnormalMode();

  static bool flushes();

 private:
  uint64_t found_;
  uint64_t wanted_;
};

}  // namespace frieze

#endif  // FRIEZE_CORE_SUBNORMALS_H_
