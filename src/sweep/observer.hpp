#pragma once

#include <cstddef>
#include <string>

namespace perfsweep::sweep {

struct Progress {
  std::size_t runs_ended;
  std::size_t runs;
  /// How much of the work is done, from 0 to 1, by the runs' estimated costs.
  double share;
  double seconds;
};

/// Whoever shows the user what a sweep is doing. This library prints nothing itself.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void note(const std::string& line) = 0;
  virtual void warn(const std::string& message) = 0;
  /// Called many times a second while runs are being done.
  virtual void progress(const Progress& progress) = 0;
};

}  // namespace perfsweep::sweep
