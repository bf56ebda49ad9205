#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/experiment.hpp"
#include "core/record.hpp"
#include "imported/roles.hpp"

namespace perfsweep::imported {

/// Runs that were done elsewhere, as a result file holds them.
struct Runs {
  Experiment experiment;
  Layout layout;
  /// In the order of the grid. A run that the table lacks has no outcome.
  Results results;
  /// What was renamed or left out, and what may not be as the user meant it.
  std::vector<std::string> notes, warnings;
};

/// Reads a table with a row for each run. Throws BadInput with the line and the cause of a fault.
Runs read_runs(const std::filesystem::path& path, const Choice& choice);

}  // namespace perfsweep::imported
