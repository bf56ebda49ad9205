#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/experiment.hpp"
#include "imported/roles.hpp"

namespace perfsweep::imported {

/// The number in a cell that is not missing, also if it is infinite or stands among words.
std::optional<double> number_in(const data::Column& column, data::Cell cell);

/// The grid that a table's axes span, and each row's run in it.
struct Placement {
  Grid grid;
  std::vector<std::size_t> runs;
  std::vector<std::string> warnings;
};

/// Throws BadInput, with the line, for a column that cannot be an axis and for a repeated run.
Placement place_rows(const data::Table& table, const Roles& roles);

}  // namespace perfsweep::imported
