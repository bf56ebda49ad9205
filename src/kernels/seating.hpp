#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/target.hpp"
#include "kernels/kernel.hpp"

namespace perfsweep::kernels {

/// Which lane of which vector each run of a bundle takes. Vectors are stacked in tables, and a
/// column of a table holds runs that draw the same rows, so a table transposes its rows once.
struct Seating {
  struct Table {
    /// The draws of each column. An empty column repeats the first.
    std::array<const std::uint32_t*, most_lanes> draws;
    bool one_seed;
    std::size_t vectors;
  };

  std::vector<Table> tables;
  /// In all tables, one table after another.
  std::size_t vectors = 0;
  /// vector · columns + column.
  std::vector<std::size_t> seat_of_run;
};

/// The seating in vectors of `columns` lanes that costs least.
Seating seat(std::span<const SgdRun> runs, std::size_t columns);

}  // namespace perfsweep::kernels
