#include "sweep/plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "cluster/clock.hpp"
#include "core/timetable.hpp"
#include "kernels/simd.hpp"
#include "store/create.hpp"
#include "sweep/prepare_file.hpp"
#include "sweep/repeats.hpp"
#include "sweep/timing.hpp"

namespace perfsweep::sweep {
namespace {

// The costliest variants are timed, for up to a few seconds. The others' estimates are scaled as
// the last timed one's was.
std::vector<MeasuredCost> measure_variants(const spec::Spec& spec, const descent::Survey& survey,
                                           const std::vector<bool>& to_do, Target target) {
  const Grid& grid = spec.experiment.grid;
  StepCounts step_counts(spec.experiment);
  std::vector<LongestCell> longest(grid.variants());
  for (std::size_t run = 0; run < spec.wanted.size(); ++run) {
    if (!to_do[run]) continue;
    const Place at = grid.place_of(run);
    const auto steps = static_cast<std::int64_t>(step_counts.of(at));
    if (steps > longest[at.variant].steps) longest[at.variant] = {steps, 0};
    if (steps == longest[at.variant].steps) ++longest[at.variant].runs;
  }
  std::multimap<double, std::size_t, std::greater<>> by_cost;
  for (std::size_t variant = 0; variant < longest.size(); ++variant) {
    if (longest[variant].runs == 0) continue;
    by_cost.emplace(survey.costs[variant].of_run(longest[variant].steps, 1), variant);
  }
  constexpr std::size_t most_timed = 12;
  const double give_up = cluster::thread_seconds() + 3;
  std::vector<MeasuredCost> costs(grid.variants());
  std::vector<std::size_t> timed;
  for (const auto& [cost, variant] : by_cost) {
    if (timed.empty() || (timed.size() < most_timed && cluster::thread_seconds() < give_up)) {
      costs[variant] = measure_cost(spec, variant, longest[variant], survey.costs[variant], target);
      timed.push_back(variant);
      continue;
    }
    const RunCost& own = survey.costs[variant];
    const RunCost& model = survey.costs[timed.back()];
    costs[variant] = costs[timed.back()];
    costs[variant].step *= own.per_step / model.per_step;
    costs[variant].lone_step *= own.per_step / model.per_step;
    costs[variant].checkpoint *= own.per_checkpoint / model.per_checkpoint;
  }
  return costs;
}

Plan add_up(const spec::Spec& spec, const descent::Survey& survey, const std::vector<bool>& to_do,
            const std::vector<MeasuredCost>& costs) {
  const Grid& grid = spec.experiment.grid;
  StepCounts step_counts(spec.experiment);
  Plan plan;
  plan.runs = std::count(spec.wanted.begin(), spec.wanted.end(), true);
  for (const MeasuredCost& cost : costs) plan.core_seconds += cost.once;
  for (std::size_t run = 0; run < spec.wanted.size(); ++run) {
    if (!to_do[run]) continue;
    const Place at = grid.place_of(run);
    const MeasuredCost& cost = costs[at.variant];
    const double steps = step_counts.of(at);
    const auto checkpoints =
        std::min<std::size_t>(survey.costs[at.variant].checkpoints, grid.T[at.T] + 1);
    const double besides_steps = cost.setup + cost.checkpoint * static_cast<double>(checkpoints);
    plan.steps += steps;
    plan.core_seconds += besides_steps + cost.step * steps;
    const double alone = besides_steps + cost.lone_step * steps;
    if (alone >= plan.longest_seconds) {
      plan.longest_seconds = alone;
      plan.longest_run = run;
    }
  }
  plan.core_seconds = std::max(plan.core_seconds, plan.longest_seconds);
  return plan;
}

}  // namespace

Plan make_plan(const spec::Spec& spec, Observer& observer) {
  const Target target = kernels::available_targets().back();
  const descent::Survey survey = descent::Engine(spec.experiment, spec.inputs, target).survey(spec);
  for (const std::string& note : survey.notes) observer.note(note);
  if (std::ranges::any_of(survey.costs, is_slow_to_measure)) {
    observer.note("the model or the data are large, so timing them may take a while");
  }
  const std::vector<bool> to_do = Repeats(spec.experiment, spec.wanted).distinct();
  Plan plan = add_up(spec, survey, to_do, measure_variants(spec, survey, to_do, target));
  plan.file_bytes = store::file_bytes(spec.experiment.grid, survey.layout);
  plan.kernel = survey.uses_simd ? target : Target::reference;
  warn_if_mostly_empty(spec.experiment.grid, survey.layout, plan.runs, observer);

  // Enough cores for about ten minutes, but no more than the longest run can keep busy. The wall
  // time has half as much again for slower nodes, and a minute for starting.
  plan.useful_cores = std::max(std::floor(plan.core_seconds / plan.longest_seconds), 1.0);
  plan.cores =
      std::clamp(std::ceil(plan.core_seconds / 600), 1.0, std::min(plan.useful_cores, 1024.0));
  plan.wall_minutes =
      std::ceil(1.5 * std::max(plan.core_seconds / plan.cores, plan.longest_seconds) / 60 + 1);
  return plan;
}

}  // namespace perfsweep::sweep
