#include "cluster/watchdog.hpp"

#include <condition_variable>
#include <mutex>

#include "cluster/signals.hpp"

namespace perfsweep::cluster {

Watchdog::Watchdog(Timing timing, std::function<void()> give_up)
    : thread_([timing, give_up = std::move(give_up)](const std::stop_token& dismissed) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any sleeper;
        AwakeClock awake;
        double stop_by = infinity;
        while (!dismissed.stop_requested()) {
          const double time = awake.tick();
          if (stop_signalled() || now() > timing.deadline)
            stop_by = std::min(stop_by, time + timing.stop_timeout);
          if (time > stop_by) return give_up();
          sleeper.wait_for(lock, dismissed, std::chrono::milliseconds(50), [] { return false; });
        }
      }) {}

}  // namespace perfsweep::cluster
