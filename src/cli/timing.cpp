#include "cli/timing.hpp"

#include <algorithm>
#include <numeric>

#include "cluster/clock.hpp"

namespace perfsweep::cli {
namespace {

class Bystander : public Supervisor {
 public:
  bool stop_requested() const override { return false; }
  std::uint64_t snapshot_round() const override { return 0; }
  int threads() const override { return 1; }
  void advance(double /*cost*/) override {}
  void accept(const Results& /*results*/) override {}
  void accept(Snapshot /*snapshot*/) override {}
};

}  // namespace

MeasuredCost measure_cost(const spec::Spec& spec, std::size_t variant, LongestCell longest,
                          const RunCost& estimate, Target target) {
  const Grid& whole = spec.experiment.grid;
  const std::size_t runs = std::min(estimate.width, longest.runs);
  const std::int64_t most_steps = longest.steps;
  const std::int64_t few = std::min<std::int64_t>(most_steps, 5);
  const auto many = static_cast<std::int64_t>(
      std::clamp(2e7 / (estimate.per_step * static_cast<double>(runs)), static_cast<double>(few),
                 static_cast<double>(most_steps)));

  // The same settings and ε, with K = 1, three T, and checkpoints at the ends or at every step.
  spec::Spec trial;
  trial.inputs = spec.inputs;
  Settings::Map settings = spec.experiment.settings(variant).all();
  settings.erase("checkpoints");
  trial.experiment.fixed = Settings(std::move(settings));
  Grid& grid = trial.experiment.grid;
  grid = {{{"checkpoints", {2.0, 6.0}}}, whole.epsilon, {1}, {1, few, many}, {}};
  grid.epsilon.resize(std::min(grid.epsilon.size(), runs));
  grid.seeds.resize((runs + grid.epsilon.size() - 1) / grid.epsilon.size());
  std::iota(grid.seeds.begin(), grid.seeds.end(), 0);
  descent::Engine engine(trial.experiment, trial.inputs, target);
  Layout layout = engine.layout_of(0);
  layout.include(engine.layout_of(1));

  Bystander bystander;
  const auto seconds_per_run = [&](std::size_t dense, std::size_t T, std::size_t count) {
    Task task;
    for (std::size_t i = 0; i < count; ++i) {
      task.runs.push_back(
          grid.run_at({dense, i % grid.epsilon.size(), 0, T, i / grid.epsilon.size()}));
    }
    double best = infinity;
    const double give_up = cluster::thread_seconds() + 0.02;
    for (int repeat = 0; repeat < 5 && cluster::thread_seconds() < give_up; ++repeat) {
      const double began = cluster::thread_seconds();
      engine.execute(task, layout, bystander);
      best = std::min(best, cluster::thread_seconds() - began);
    }
    return best / static_cast<double>(count);
  };
  const auto each = [](double seconds, std::int64_t count) {
    return count > 0 ? std::max(seconds, 0.0) / static_cast<double>(count) : 0;
  };
  MeasuredCost cost;
  const double began = cluster::thread_seconds();
  engine.execute({0, {0}, {}}, layout, bystander);
  const double cold = cluster::thread_seconds() - began;
  cost.once = std::max(cold - seconds_per_run(0, 0, 1), 0.0);
  seconds_per_run(1, 0, 1);  // the other variant has that work to do too
  const double shortest = seconds_per_run(0, 0, runs);
  cost.step = each(seconds_per_run(0, 2, runs) - shortest, many - 1);
  cost.lone_step =
      runs == 1 ? cost.step : each(seconds_per_run(0, 2, 1) - seconds_per_run(0, 0, 1), many - 1);
  cost.checkpoint = each(seconds_per_run(1, 1, runs) - seconds_per_run(0, 1, runs), few - 1);
  cost.setup = std::max(shortest - 2 * cost.checkpoint - cost.step, 0.0);
  return cost;
}

}  // namespace perfsweep::cli
