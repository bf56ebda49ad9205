#pragma once

#include <cstddef>

#include "cluster/clock.hpp"

namespace perfsweep::cli {

/// A bar with an ETA on a terminal; in a log, a line now and then.
class Progress {
 public:
  Progress(std::size_t runs, double cost);
  void show(std::size_t runs_ended, double cost_done);

 private:
  std::size_t runs_;
  double cost_;
  bool on_terminal_;
  double began_ = cluster::now();
  double next_;
};

}  // namespace perfsweep::cli
