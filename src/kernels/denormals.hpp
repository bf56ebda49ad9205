#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace perfsweep::kernels {

/// While it lives, this thread treats denormal numbers as zero. A run that converges to 0 passes
/// through them, and on many processors each one stalls a whole vector for a hundred cycles.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(mode()) { set_mode(saved_ | flush); }
  ~FlushDenormals() { set_mode(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t flush = 0x8040;  // MXCSR: flush to zero, denormals are zero
  static std::uint64_t mode() { return _mm_getcsr(); }
  static void set_mode(std::uint64_t bits) { _mm_setcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flush = 1 << 24;  // FPCR.FZ
  static std::uint64_t mode() {
    std::uint64_t bits = 0;
    asm volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(std::uint64_t bits) {
    asm volatile("msr fpcr, %0" : : "r"(bits) : "memory");
  }
#else
  static constexpr std::uint64_t flush = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t /*bits*/) {}
#endif

  std::uint64_t saved_;
};

}  // namespace perfsweep::kernels
