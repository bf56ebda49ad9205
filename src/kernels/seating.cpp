#include "kernels/seating.hpp"

#include <algorithm>
#include <utility>

namespace perfsweep::kernels {
namespace {

/// Fills the columns in turn, each with up to `depth` runs.
Seating seat_in_depth(std::span<const SgdRun> runs, std::size_t columns, std::size_t depth) {
  Seating seating;
  std::size_t first_vector = 0;
  std::size_t column = columns - 1;
  std::size_t height = depth;
  for (const SgdRun& run : runs) {
    const std::uint32_t* draws = run.draws.data();
    if (height == depth || draws != seating.tables.back().draws[column]) {
      height = 0;
      if (++column == columns) {
        column = 0;
        first_vector = seating.vectors;
        seating.tables.push_back({{}, true, 0});
        seating.tables.back().draws.fill(draws);
      }
      Seating::Table& table = seating.tables.back();
      table.draws.at(column) = draws;
      table.one_seed = table.one_seed && draws == table.draws[0];
    }
    const std::size_t vector = first_vector + height++;
    if (vector == seating.vectors) {
      ++seating.vectors;
      ++seating.tables.back().vectors;
    }
    seating.seat_of_run.push_back(vector * columns + column);
  }
  return seating;
}

/// The most neighbouring runs that share their draws. No column can be deeper.
std::size_t most_of_one_seed(std::span<const SgdRun> runs) {
  std::size_t most = 0;
  for (std::size_t first = 0, i = 0; i < runs.size(); ++i) {
    if (runs[i].draws.data() != runs[first].draws.data()) first = i;
    most = std::max(most, i + 1 - first);
  }
  return most;
}

/// A table's rows take about half as long as a vector's step.
std::size_t cost(const Seating& seating) { return 2 * seating.vectors + seating.tables.size(); }

}  // namespace

Seating seat(std::span<const SgdRun> runs, std::size_t columns) {
  Seating best = seat_in_depth(runs, columns, 1);
  const std::size_t deepest =
      std::min((runs.size() + columns - 1) / columns, most_of_one_seed(runs));
  for (std::size_t depth = 2; depth <= deepest; ++depth) {
    Seating deeper = seat_in_depth(runs, columns, depth);
    if (cost(deeper) < cost(best)) best = std::move(deeper);
  }
  return best;
}

}  // namespace perfsweep::kernels
