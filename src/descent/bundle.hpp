#pragma once

#include <functional>
#include <vector>

#include "core/task.hpp"
#include "descent/recording.hpp"

namespace perfsweep::descent {

/// The SGD loop: takes runs of one course, which have all done `steps_done` steps, to their end.
/// A run without `numbers` starts afresh. Runs have one seed if they have
/// rows of their own. Each goes to `ended` as it ends; on a stop, the others are handed in as
/// snapshots.
void descend(const Variant& variant, const Recorder& recorder, const Course& course,
             std::vector<RunState> runs, std::int64_t steps_done, Supervisor& supervisor,
             const std::function<void(RunState&)>& ended);

}  // namespace perfsweep::descent
