#include "descent/bundle.hpp"

#include <algorithm>
#include <cmath>

namespace perfsweep::descent {
namespace {

// A segment is short enough for a stop to be prompt, and for its draws to stay in the cache.
constexpr double segment_nanoseconds = 1e7;
// Not a power of two, at which the seeds' draws would all compete for the same cache sets.
constexpr double most_segment_steps = 2016;

struct Stopped {};

void begin_run(const Variant& variant, RunState& run) {
  run.numbers.assign(run.size(variant.twin), 0);
  std::fill_n(run.record(), run.record_size, not_a_number);
  const Vector start = variant.start(run.seed);
  std::copy(start.begin(), start.end(), run[RunState::theta].begin());
  if (variant.twin) std::copy(start.begin(), start.end(), run[RunState::twin_theta].begin());
}

// Feeds the kernel with step sizes and draws.
class Stepper {
 public:
  Stepper(const Variant& variant, const Course& course, const RowSource& source)
      : variant_(variant), course_(course), source_(source) {}

  void advance(std::span<RunState> runs, std::int64_t steps_done, std::size_t steps, int threads) {
    gamma_.resize(steps);
    course_.schedule.fill(steps_done, gamma_);
    const bool draws_rows = variant_.classifier != nullptr && std::isfinite(variant_.batch);
    const std::size_t batch = draws_rows ? static_cast<std::size_t>(variant_.batch) : 0;
    if (draws_.size() < runs.size() * steps * batch) draws_.resize(runs.size() * steps * batch);

    lanes_.clear();
    std::span<std::uint32_t> draws(draws_.data(), 0);
    for (RunState& run : runs) {
      if (draws_rows && (lanes_.empty() || lanes_.back().seed != run.seed)) {
        draws = {draws.data() + draws.size(), steps * batch};
        source_.draw(run.seed, steps_done * batch, draws);
      }
      lanes_.push_back({run.seed, run.epsilon, draws, run[RunState::theta], run[RunState::deployed],
                        sum_of(run, RunState::theta_sum)});
    }
    variant_.kernel->advance(source_.objective(), course_.K, {steps_done, gamma_}, lanes_, threads);
    if (!variant_.twin) return;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      lanes_[i].theta = runs[i][RunState::twin_theta];
      lanes_[i].deployed = runs[i][RunState::twin_deployed];
      lanes_[i].theta_sum = sum_of(runs[i], RunState::twin_theta_sum);
    }
    variant_.kernel->advance(source_.twin(), course_.K, {steps_done, gamma_}, lanes_, threads);
  }

 private:
  std::span<double> sum_of(RunState& run, RunState::Part part) const {
    return variant_.domain.constrained() ? run[part] : std::span<double>();
  }

  const Variant& variant_;
  const Course& course_;
  const RowSource& source_;
  std::vector<double> gamma_;
  std::vector<std::uint32_t> draws_;
  std::vector<kernels::Lane> lanes_;
};

}  // namespace

void descend(const Variant& variant, const Recorder& recorder, const Course& course,
             std::vector<RunState> runs, std::int64_t steps_done, Supervisor& supervisor,
             const std::function<void(RunState&)>& ended) {
  const RowSource source(variant, runs.front().seed);
  Stepper stepper(variant, course, source);
  const RunCost cost = variant.cost();
  const std::int64_t all_steps = course.K * course.T;
  const double step_cost = cost.of_run(course.K, course.T) / static_cast<double>(all_steps);
  for (RunState& run : runs) {
    if (run.numbers.empty()) begin_run(variant, run);
  }

  // A run that was snapshotted at a checkpoint takes that checkpoint again.
  std::size_t checkpoint = 0;
  while (course.times[checkpoint] * course.K < steps_done) ++checkpoint;
  std::uint64_t round = supervisor.snapshot_round();
  const auto hand_in_snapshots = [&] {
    for (const RunState& run : runs) {
      if (run.status == Status::pending)
        supervisor.accept(Snapshot{run.run, steps_done, run.numbers});
    }
  };
  const Interruption interruption = [&supervisor] {
    if (supervisor.stop_requested()) throw Stopped();
  };

  while (true) {
    if (steps_done == course.times[checkpoint] * course.K) {
      recorder.measure(runs, course, checkpoint++, source, supervisor.threads());
      for (RunState& run : runs) {
        if (steps_done < all_steps && run.status != Status::diverged) continue;
        try {
          recorder.conclude(run, course, source, supervisor.threads(), interruption);
        } catch (const Stopped&) {
          hand_in_snapshots();
          return;
        }
        supervisor.advance(step_cost * static_cast<double>(all_steps - steps_done));
        ended(run);
      }
      std::erase_if(runs, [](const RunState& run) { return run.status != Status::pending; });
      if (runs.empty()) return;
    }

    const int threads = supervisor.threads();
    // A team of threads is started anew for each segment, so theirs are longer.
    const double length = segment_nanoseconds * (threads > 1 ? 8 * threads : 1);
    const auto longest_segment = static_cast<std::int64_t>(std::clamp(
        length / (cost.per_step * static_cast<double>(runs.size())), 1.0, most_segment_steps));
    const std::int64_t steps =
        std::min(longest_segment, course.times[checkpoint] * course.K - steps_done);
    stepper.advance(runs, steps_done, steps, threads);
    steps_done += steps;
    supervisor.advance(step_cost * static_cast<double>(steps * runs.size()));

    const bool stopping = supervisor.stop_requested();
    if (stopping || round != supervisor.snapshot_round()) {
      round = supervisor.snapshot_round();
      hand_in_snapshots();
    }
    if (stopping) return;
  }
}

}  // namespace perfsweep::descent
