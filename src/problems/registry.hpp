#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "perfsweep/problem.hpp"

namespace perfsweep::problems {

ProblemKind linear_problem();
ProblemKind network_problem();
ProblemKind gaussian_problem();
ProblemKind ring_problem();
ProblemKind experts_problem();

const std::vector<ProblemKind>& built_in_problems();

/// Throws BadInput, with the valid names, for an unknown one. Letter case does not matter.
const ProblemKind& find_problem(const std::string& name);

/// Whether a `kind` names a plug-in rather than a built-in problem.
inline bool is_plugin_path(const std::string& kind) {
  return kind.find('/') != std::string::npos || kind.ends_with(".so");
}

/// Loads a shared library made with PERFSWEEP_PLUGIN. It stays loaded until the program ends.
ProblemKind load_plugin(const std::filesystem::path& path);

}  // namespace perfsweep::problems
