#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/messages.hpp"

namespace perfsweep::sweep {

/// The target that `--kernel` names; for `auto`, the file's if every rank has it, and else the best
/// that they all have. Throws BadInput for a name that is unknown, or that some rank lacks.
Target choose_kernel(const std::string& wish, const std::vector<cluster::Hello>& ranks,
                     std::optional<Target> of_file);

}  // namespace perfsweep::sweep
