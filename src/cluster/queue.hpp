#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "core/cost.hpp"
#include "core/experiment.hpp"

namespace perfsweep::cluster {

/// Runs that go to one thread together.
struct Assignment {
  std::vector<std::uint64_t> runs;
  double cost = 0;
};

/// The runs still to hand out, longest first, cut into assignments only as they are asked for.
class RunQueue {
 public:
  /// `costs` has an entry for each variant, and `threads` counts those of all ranks.
  RunQueue(const Grid& grid, std::vector<bool> to_do, std::vector<RunCost> costs,
           std::size_t record_size, int threads);

  /// One bundle, or as many as cost about `wanted_cost` together. Empty if nothing is left.
  Assignment take(double wanted_cost);
  /// Runs that a lost worker had, which go out next.
  void put_back(std::vector<std::uint64_t> runs);

  bool empty() const { return returned_.empty() && cell_ == cells_.size() && waiting_.empty(); }
  double cost_of(std::uint64_t run) const;
  /// The cost of all that has not been handed out.
  double remaining_cost() const { return remaining_cost_; }
  double cost_per_thread() const { return remaining_cost_ / threads_; }
  /// What the next bundle costs.
  double next_cost() const;

 private:
  /// The runs that may share a bundle: one variant, K and T.
  struct Cell {
    std::uint32_t variant, K, T;
    double run_cost;
  };

  void open_next_cell();
  std::size_t next_bundle_size() const;

  const Grid& grid_;
  std::vector<bool> to_do_;
  std::vector<RunCost> costs_;
  std::size_t most_runs_;
  int threads_;
  std::vector<Cell> cells_;
  /// The next cell to open, and what is left of the open one.
  std::size_t cell_ = 0;
  std::deque<std::uint64_t> waiting_;
  std::size_t widest_bundle_ = 1;
  /// Over how many bundles to spread what is waiting; 0 fills each.
  std::size_t even_bundles_ = 0;
  std::deque<Assignment> returned_;
  double remaining_cost_ = 0;
};

}  // namespace perfsweep::cluster
