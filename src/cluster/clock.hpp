#pragma once

#include <chrono>
#include <ctime>
#include <thread>

namespace perfsweep::cluster {

/// Seconds on a clock that never goes back.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

inline void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

/// The processor time of the calling thread, which other users of the machine do not lengthen.
inline double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// Something to do at most every `period` seconds.
class Every {
 public:
  explicit Every(double period) : period_(period), last_(now()) {}

  bool due() {
    if (now() - last_ < period_) return false;
    restart();
    return true;
  }
  void restart() { last_ = now(); }

 private:
  double period_;
  double last_;
};

/// Counts the seconds in which this process was awake to hear from another. A suspended job, or a
/// wait for the disk, then makes nobody look frozen.
class AwakeClock {
 public:
  double tick() {
    constexpr double longest_tick = 0.25;
    const double time = now();
    seconds_ += time - last_ < longest_tick ? time - last_ : longest_tick;
    last_ = time;
    return seconds_;
  }

 private:
  double last_ = now();
  double seconds_ = 0;
};

}  // namespace perfsweep::cluster
