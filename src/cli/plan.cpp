#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/duration.hpp"
#include "cli/timing.hpp"
#include "kernels/simd.hpp"
#include "store/create.hpp"

namespace perfsweep::cli {
namespace {

struct PlanOptions {
  SpecOptions spec;
  bool json = false;
};

struct Plan {
  std::size_t runs = 0;
  double steps = 0;
  double core_seconds = 0;
  std::size_t longest_run = 0;
  double longest_seconds = 0;
};

// The costliest variants are timed, for up to a few seconds. The others' estimates are scaled as
// the last timed one's was.
std::vector<MeasuredCost> measure_variants(const spec::Spec& spec, const descent::Survey& survey,
                                           Target target) {
  const Grid& grid = spec.experiment.grid;
  std::vector<LongestCell> longest(grid.variants());
  for (std::size_t run = 0; run < spec.wanted.size(); ++run) {
    if (!spec.wanted[run]) continue;
    const Place at = grid.place_of(run);
    const std::int64_t steps = grid.K[at.K] * grid.T[at.T];
    if (steps > longest[at.variant].steps) longest[at.variant] = {steps, 0};
    if (steps == longest[at.variant].steps) ++longest[at.variant].runs;
  }
  std::multimap<double, std::size_t, std::greater<>> by_cost;
  for (std::size_t variant = 0; variant < longest.size(); ++variant) {
    if (longest[variant].runs == 0) continue;
    by_cost.emplace(survey.costs[variant].of_run(1, longest[variant].steps), variant);
  }
  constexpr std::size_t most_timed = 12;
  std::vector<MeasuredCost> costs(grid.variants());
  std::vector<std::size_t> timed;
  for (const auto& [cost, variant] : by_cost) {
    if (timed.size() < most_timed) {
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

Plan add_up(const spec::Spec& spec, const descent::Survey& survey,
            const std::vector<MeasuredCost>& costs) {
  const Grid& grid = spec.experiment.grid;
  Plan plan;
  for (const MeasuredCost& cost : costs) plan.core_seconds += cost.once;
  for (std::size_t run = 0; run < spec.wanted.size(); ++run) {
    if (!spec.wanted[run]) continue;
    const Place at = grid.place_of(run);
    const MeasuredCost& cost = costs[at.variant];
    const auto steps = static_cast<double>(grid.K[at.K] * grid.T[at.T]);
    const auto checkpoints =
        std::min<std::size_t>(survey.costs[at.variant].checkpoints, grid.T[at.T] + 1);
    const double besides_steps = cost.setup + cost.checkpoint * static_cast<double>(checkpoints);
    plan.steps += steps;
    plan.core_seconds += besides_steps + cost.step * steps;
    const double alone = besides_steps + cost.lone_step * steps;
    if (plan.runs++ == 0 || alone >= plan.longest_seconds) {
      plan.longest_seconds = alone;
      plan.longest_run = run;
    }
  }
  plan.core_seconds = std::max(plan.core_seconds, plan.longest_seconds);
  return plan;
}

int plan_command(const PlanOptions& options) {
  const spec::Spec spec = spec::load_spec(options.spec.path, options.spec.overrides);
  const Target target = kernels::available_targets().back();
  const descent::Survey survey = descent::Engine(spec.experiment, spec.inputs, target).survey(spec);
  for (const std::string& note : survey.notes) tell(note);
  const Plan plan = add_up(spec, survey, measure_variants(spec, survey, target));

  // Enough cores for about ten minutes, but no more than the longest run can keep busy. The wall
  // time has half as much again for slower nodes, and a minute for starting.
  const double useful_cores = std::max(std::floor(plan.core_seconds / plan.longest_seconds), 1.0);
  const double cores =
      std::clamp(std::ceil(plan.core_seconds / 600), 1.0, std::min(useful_cores, 1024.0));
  const double wall_minutes =
      std::ceil(1.5 * std::max(plan.core_seconds / cores, plan.longest_seconds) / 60 + 1);
  const double bytes = store::file_bytes(spec.experiment.grid, survey.layout);
  const std::string_view kernel = name_of(survey.uses_simd ? target : Target::reference);

  const Grid& grid = spec.experiment.grid;
  const Place at = grid.place_of(plan.longest_run);
  nlohmann::ordered_json longest;
  for (const auto& [name, value] : grid.values_of(at.variant)) {
    longest[name] = std::visit([](const auto& content) { return nlohmann::ordered_json(content); },
                               reported(name, value));
  }
  longest.update({{"epsilon", grid.epsilon[at.epsilon]}, {"K", grid.K[at.K]}, {"T", grid.T[at.T]}});

  if (options.json) {
    const nlohmann::ordered_json json = {
        {"runs", plan.runs},
        {"steps", plan.steps},
        {"file_bytes", std::llround(bytes)},
        {"core_hours", plan.core_seconds / 3600},
        {"kernel", kernel},
        {"longest_run", {{"at", longest}, {"seconds", plan.longest_seconds}}},
        {"most_useful_ranks", std::llround(useful_cores)},
        {"suggested_ranks", std::llround(cores)},
        {"suggested_wall_seconds", 60 * wall_minutes}};
    fmt::print("{}\n", json.dump(2));
    return exit_status::success;
  }
  std::vector<std::string> place;
  for (const auto& item : longest.items())
    place.push_back(
        item.key() + " = " +
        (item.value().is_number() ? to_text(item.value().get<double>()) : item.value().dump()));
  fmt::print("runs         {}\nsteps        {:.3g}\nfile size    {:.1f} MB\n", plan.runs,
             plan.steps, bytes / 1e6);
  fmt::print("core-hours   {:.2g} ({} on one core here, {} kernel)\n", plan.core_seconds / 3600,
             show_duration(plan.core_seconds), kernel);
  fmt::print("longest run  {} at {}, so the speed-up is at most {:.0f}\n",
             show_duration(plan.longest_seconds), fmt::join(place, ", "), useful_cores);
  fmt::print("suggested    ranks: {:.0f} (one core each), wall time: {:.0f}:{:02.0f}:00\n", cores,
             std::floor(wall_minutes / 60), std::fmod(wall_minutes, 60));
  return exit_status::success;
}

}  // namespace

Action define_plan(CLI::App& command) {
  const auto options = std::make_shared<PlanOptions>();
  add_spec(command, options->spec);
  add_json(command, options->json);
  return [options] { return plan_command(*options); };
}

}  // namespace perfsweep::cli
