#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/experiment.hpp"

namespace perfsweep::unpack {

/// A `where` that keeps exactly the wanted runs of the grid. It is empty if all are wanted, and
/// nothing if they follow no pattern that a formula has room for.
std::optional<std::string> condition_for(const Experiment& experiment,
                                         const std::vector<bool>& wanted);

}  // namespace perfsweep::unpack
