#pragma once

#include <vector>

#include "descent/recording.hpp"
#include "descent/supervisor.hpp"

namespace perfsweep {

/// The SGD loop: takes runs of one course, which have all done `steps_done` steps, to their end.
/// A run without `numbers` starts afresh. Runs are sorted by seed, and have one seed if they have
/// rows of their own. Returns the runs that ended; on a stop, the others are handed in as snapshots.
std::vector<RunState> descend(const Variant& variant, const Recorder& recorder, const Course& course,
                              std::vector<RunState> runs, std::int64_t steps_done,
                              Supervisor& supervisor);

}  // namespace perfsweep
