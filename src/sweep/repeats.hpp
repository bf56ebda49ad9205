#pragma once

#include <cstddef>
#include <vector>

#include "core/experiment.hpp"
#include "core/record.hpp"

namespace perfsweep::sweep {

/// Cells of a grid that differ only in keys which their rule does not use are repeats of one run.
/// That run is done once, and its results are written to all of them.
class Repeats {
 public:
  /// `missing` marks the runs that are wanted and not finished.
  Repeats(const Experiment& experiment, std::vector<bool> missing);

  /// The cells that are this run, itself included, in the order of the grid.
  std::vector<std::size_t> of(std::size_t run) const;
  /// The missing runs that have to be done: the first of each set of repeats.
  std::vector<bool> distinct() const;
  /// The results, followed by a copy for each missing repeat.
  Results with_copies(const Results& results) const;
  /// False where every cell is a run of its own.
  bool any() const { return !groups_.empty(); }

 private:
  std::size_t runs_per_variant_;
  std::vector<bool> missing_;
  /// The variants that are alike, and each variant's place in that list.
  std::vector<std::vector<std::size_t>> groups_;
  std::vector<std::size_t> group_of_variant_;
};

}  // namespace perfsweep::sweep
