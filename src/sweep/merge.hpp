#pragma once

#include <string>
#include <vector>

#include "core/record.hpp"
#include "sweep/observer.hpp"

namespace perfsweep::sweep {

/// Joins result files of one experiment into `output`, which keeps the runs that it already has.
/// Returns the status of each of its runs. Throws BadInput, with nothing changed, for files of
/// different experiments. With `same_plugin`, all their plug-ins are taken for the first one's.
std::vector<Status> merge(std::vector<std::string> files, const std::string& output,
                          bool same_plugin, Observer& observer);

}  // namespace perfsweep::sweep
