#pragma once

#include <cstdint>
#include <vector>

#include "core/record.hpp"

namespace perfsweep {
inline namespace core {

/// Runs to do, by their number in the grid, and the snapshots that some of them start from.
struct Task {
  std::uint64_t id = 0;
  std::vector<std::uint64_t> runs;
  std::vector<Snapshot> snapshots;
};

/// Whoever has a task done. The SGD loop consults it every few milliseconds, from any thread.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  virtual bool stop_requested() const = 0;
  /// Changes whenever the runs in flight should hand in snapshots.
  virtual std::uint64_t snapshot_round() const = 0;
  /// How many threads one bundle may use just now.
  virtual int threads() const = 0;

  /// Work has been done, in the unit of RunCost.
  virtual void advance(double cost) = 0;
  virtual void accept(const Results& results) = 0;
  virtual void accept(Snapshot snapshot) = 0;
};

}  // namespace core
}  // namespace perfsweep
