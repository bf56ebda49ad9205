#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "sweep/file_sweep.hpp"

namespace perfsweep::cli {

using sweep::FileSweep;
using sweep::Selection;

/// Declares an option that takes a formula. CLI11 would take an empty one, as from a shell variable
/// that is not set, for none at all; this keeps it, so that it is refused.
void add_formula(CLI::App& command, const std::string& name, std::optional<std::string>& formula,
                 const std::string& help);
/// Declares FILE and --where.
void add_selection(CLI::App& command, Selection& selection);

}  // namespace perfsweep::cli
