#include "core/subnormals.h"

namespace frieze {
namespace {

// The register of floating-point modes, and the bits of it that flush.
#if defined(__x86_64__)
constexpr uint64_t kFlushBits = 0x8040;  // Flush-to-zero and denormals-are-zero.
uint64_t Modes() { return __builtin_ia32_stmxcsr(); }
void SetModes(uint64_t modes) { __builtin_ia32_ldmxcsr(modes); }
#elif defined(__aarch64__)
constexpr uint64_t kFlushBits = 1 << 24;
uint64_t Modes() {
  uint64_t modes = 0;
  asm volatile("mrs %0, fpcr" : "=r"(modes));
  return modes;
}
void SetModes(uint64_t modes) { asm volatile("msr fpcr, %0" : : "r"(modes)); }
#else
constexpr uint64_t kFlushBits = 0;
uint64_t Modes() { return 0; }
void SetModes(uint64_t /*modes*/) {}
#endif

}  // namespace

SubnormalMode::SubnormalMode(bool flush)
    : found_(Modes()), wanted_(flush ? found_ | kFlushBits : found_ & ~kFlushBits) {
  if (wanted_ != found_) SetModes(wanted_);
}

SubnormalMode::~SubnormalMode() {
  if (wanted_ != found_) SetModes(found_);
}

bool SubnormalMode::flushes() { return (Modes() & kFlushBits) != 0; }

}  // namespace frieze
