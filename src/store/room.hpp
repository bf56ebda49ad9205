#pragma once

#include <cstddef>
#include <vector>

namespace perfsweep::store {

/// Which runs of a grid have room for a record in the file. Those runs are the rows of each
/// variable's stored array, in their order.
class Room {
 public:
  /// Consecutive runs, which are consecutive rows.
  struct Stretch {
    std::size_t first_run, first_row, runs;
  };

  /// For every run of a grid of this size.
  explicit Room(std::size_t runs) : stretches_{{0, 0, runs}} {}
  explicit Room(const std::vector<bool>& runs);

  const std::vector<Stretch>& stretches() const { return stretches_; }
  std::size_t rows() const;
  /// The parts of the stretches that lie among `count` runs from `first`.
  std::vector<Stretch> among(std::size_t first, std::size_t count) const;
  bool has(std::size_t run) const { return !among(run, 1).empty(); }
  /// Throws std::out_of_range for a run without room.
  std::size_t row_of(std::size_t run) const { return among(run, 1).at(0).first_row; }

 private:
  std::vector<Stretch> stretches_;
};

}  // namespace perfsweep::store
