#include "descent/bundle.hpp"

#include <algorithm>
#include <optional>

#include "descent/stepper.hpp"

namespace perfsweep::descent {
namespace {

// A segment is short enough for a stop to be prompt, and for its draws to stay in the cache.
constexpr double segment_nanoseconds = 1e7;
// Not a power of two, at which the seeds' draws would all compete for the same cache sets.
constexpr double most_segment_steps = 2016;

struct Stopped {};

std::int64_t longest_segment(double nanoseconds_per_step, int threads) {
  // A team of threads is started anew for each segment, so theirs are longer.
  const double length = segment_nanoseconds * (threads > 1 ? 8 * threads : 1);
  return static_cast<std::int64_t>(
      std::clamp(length / nanoseconds_per_step, 1.0, most_segment_steps));
}

}  // namespace

void run_to_end(const Variant& variant, const Recorder& recorder, const Timetable& timetable,
                std::vector<RunState> runs, std::int64_t steps_done, Supervisor& supervisor,
                const std::function<void(RunState&)>& ended) {
  const RowSource source(variant, runs.front().seed);
  const StateLayout& layout = recorder.state();
  std::optional<Stepper> stepper(std::in_place, variant, layout, source, runs);
  if (steps_done == 0) {
    for (RunState& run : runs) {
      run.numbers.assign(layout.size(), 0);
      std::fill_n(run.record(), layout.record_size(), not_a_number);
    }
    stepper->begin();
  }
  for (RunState& run : runs) recorder.record_revision(run, steps_done > 0);

  const RunCost cost = variant.cost();
  const double step_cost =
      cost.of_run(timetable.K(), timetable.T()) / static_cast<double>(timetable.steps());
  const std::span<const std::int64_t> checkpoints = timetable.checkpoint_steps();
  // A run that was snapshotted at a checkpoint takes that checkpoint again.
  std::size_t checkpoint = std::ranges::lower_bound(checkpoints, steps_done) - checkpoints.begin();
  Timetable::Moment now = timetable.after(steps_done);
  std::vector<double> gamma;
  std::uint64_t round = supervisor.snapshot_round();

  const auto hand_in_snapshots = [&] {
    for (const RunState& run : runs) {
      if (run.status == Status::pending && now.steps > 0)
        supervisor.accept(layout.save(run, now.steps));
    }
  };
  const Interruption interruption = [&supervisor] {
    if (supervisor.stop_requested()) throw Stopped();
  };
  const auto take_checkpoint = [&] {
    recorder.measure(runs, checkpoint++, {timetable, source, supervisor.threads(), interruption});
    for (RunState& run : runs) {
      if (now.steps < timetable.steps() && run.status != Status::diverged) continue;
      recorder.conclude(run, {timetable, source, supervisor.threads(), interruption});
      supervisor.advance(step_cost * static_cast<double>(timetable.steps() - now.steps));
      ended(run);
    }
    const auto has_ended = [](const RunState& run) { return run.status != Status::pending; };
    if (std::erase_if(runs, has_ended) > 0 && !runs.empty())
      stepper.emplace(variant, layout, source, runs);
  };

  try {
    while (true) {
      if (now.steps == checkpoints[checkpoint]) take_checkpoint();
      if (runs.empty()) return;
      const int threads = supervisor.threads();
      const std::int64_t most_steps =
          longest_segment(cost.per_step * static_cast<double>(runs.size()), threads);
      Timetable::Moment next = now;
      const Segment segment = timetable.next_segment(
          next, std::min(most_steps, checkpoints[checkpoint] - now.steps), gamma);
      stepper->advance(segment, threads, interruption);
      now = next;
      supervisor.advance(step_cost * static_cast<double>(segment.gamma.size() * runs.size()));
      if (supervisor.stop_requested()) break;
      if (const std::uint64_t asked = supervisor.snapshot_round();
          std::exchange(round, asked) != asked)
        hand_in_snapshots();
    }
  } catch (const Stopped&) {
    // A long search was given up. The runs are still as they were at `now`.
  }
  hand_in_snapshots();
}

}  // namespace perfsweep::descent
