#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace perfsweep::sweep {

/// The exit status of a job that has stopped early, so that the same command should be run again.
inline constexpr int stopped_status = 75;

/// Only `decide` ends as `violated`.
enum class Ending { done, stopped, failed, violated };
/// How a launch's record spells them.
inline constexpr std::array<const char*, 4> ending_names = {"done", "stopped", "failed",
                                                            "violated"};

/// What became of a spec's runs in one launch.
struct Tally {
  std::size_t finished_before = 0;
  /// The runs that there were to do, and how many of them have ended in each way.
  std::size_t missing = 0;
  std::size_t done = 0, diverged = 0, failed = 0;
  /// Those of the done ones whose last steps were too small for float32.
  std::size_t stalled = 0;
  std::string first_failure;
  /// The file's pending and failed runs that the spec does not ask for.
  std::size_t unfinished_elsewhere = 0;
  double seconds = 0;

  std::size_t ended() const { return done + diverged + failed; }
  Ending ending() const {
    if (ended() < missing) return Ending::stopped;
    return failed > 0 ? Ending::failed : Ending::done;
  }
};

}  // namespace perfsweep::sweep
