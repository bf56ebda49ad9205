#pragma once

#include <functional>
#include <vector>

#include "core/task.hpp"
#include "descent/recording.hpp"

namespace perfsweep::descent {

/// The one loop: takes runs of one timetable, which have all done `steps_done` steps, to their end.
/// They have one seed if they have rows of their own. Each goes to `ended` as it ends; on a stop,
/// the others are handed in as snapshots.
void run_to_end(const Variant& variant, const Recorder& recorder, const Timetable& timetable,
                std::vector<RunState> runs, std::int64_t steps_done, Supervisor& supervisor,
                const std::function<void(RunState&)>& ended);

}  // namespace perfsweep::descent
