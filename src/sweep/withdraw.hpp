#pragma once

#include <optional>
#include <string>

#include "sweep/observer.hpp"

namespace perfsweep::sweep {

/// Marks the pending and failed runs of a result file as not requested, or those of them for which
/// a condition holds, and discards their snapshots. Finished runs stay. Returns how many it marked.
std::size_t withdraw(const std::string& file, const std::optional<std::string>& where,
                     Observer& observer);

}  // namespace perfsweep::sweep
