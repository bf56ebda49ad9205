#pragma once

#include <atomic>
#include <thread>

namespace perfsweep::kernels {

/// A barrier for waits of microseconds. In a nested team libgomp counts more threads than cores,
/// so its own barrier goes to sleep at once, and waking takes longer than the wait.
class SpinBarrier {
 public:
  /// The last of the `threads` to arrive runs `last` before any leaves.
  template <class Last>
  void wait(int threads, const Last& last) {
    const unsigned round = round_;
    if (++arrived_ < threads) {
      while (round_ == round) std::this_thread::yield();
      return;
    }
    arrived_ = 0;
    last();
    ++round_;
  }

 private:
  std::atomic<int> arrived_ = 0;
  std::atomic<unsigned> round_ = 0;
};

}  // namespace perfsweep::kernels
