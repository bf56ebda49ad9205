#pragma once

#include <string>
#include <vector>

#include "core/experiment.hpp"

namespace perfsweep::spec {

/// For each run, whether a condition on the axes and the other keys holds.
/// Throws BadInput for a bad condition, and for one that keeps no run.
std::vector<bool> runs_where(const std::string& condition, const Experiment& experiment);

}  // namespace perfsweep::spec
