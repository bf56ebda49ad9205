#pragma once

#include <functional>
#include <thread>

#include "cluster/coordinator.hpp"

namespace perfsweep::cluster {

/// Guards work on the main thread that cannot look out for a stop, such as a plug-in's constructor.
/// If it still exists `stop_timeout` after a signal or the deadline, it calls `give_up` on a thread
/// of its own.
class Watchdog {
 public:
  Watchdog(Timing timing, std::function<void()> give_up);

 private:
  std::jthread thread_;
};

}  // namespace perfsweep::cluster
