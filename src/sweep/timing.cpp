#include "sweep/timing.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "cluster/clock.hpp"

namespace perfsweep::sweep {
namespace {

/// Lets runs go to their end, and throws their results away.
class Bystander : public Supervisor {
 public:
  bool stop_requested() const override { return false; }
  std::uint64_t snapshot_round() const override { return 0; }
  int threads() const override { return 1; }
  void advance(double /*cost*/) override {}
  void accept(const Results& /*results*/) override {}
  void accept(Snapshot /*snapshot*/) override {}
};

/// Stops a run once its steps have been watched for a while, and before its last checkpoint.
class StepWatcher : public Bystander {
 public:
  explicit StepWatcher(std::int64_t steps) : all_steps_(steps) {}

  bool stop_requested() const override {
    return segments_ > 0 && (last_time_ - first_time_ > 0.3 || segments_ + 1 >= all_steps_);
  }
  void advance(double cost) override {
    last_time_ = cluster::thread_seconds();
    if (segments_++ == 0) first_time_ = last_time_;
    (segments_ == 1 ? first_cost_ : later_cost_) += cost;
  }
  using Bystander::accept;
  void accept(Snapshot snapshot) override { steps_ = snapshot.steps; }

  /// When the first checkpoint and the first few steps were over.
  double first_time() const { return segments_ > 0 ? first_time_ : cluster::thread_seconds(); }
  /// Nothing if the run was too short to tell.
  std::optional<double> seconds_per_step() const {
    if (steps_ == 0 || later_cost_ == 0) return {};
    return (last_time_ - first_time_) / (steps_ * later_cost_ / (first_cost_ + later_cost_));
  }

 private:
  std::int64_t all_steps_;
  std::int64_t steps_ = 0;
  std::int64_t segments_ = 0;
  double first_time_ = 0, last_time_ = 0, first_cost_ = 0, later_cost_ = 0;
};

// The variant's settings for a grid that has its own checkpoints, K, T and seeds. A K that grows,
// or a formula that may have no value on that grid, gives way to a constant.
Experiment trial_of(const spec::Spec& spec, std::size_t variant, Grid grid) {
  Settings::Map settings = spec.experiment.settings(variant).all();
  settings.erase("checkpoints");
  if (!spec.experiment.is_plugin_key("growth")) settings["growth"] = 0.0;
  for (const char* key : {"step", "offset"}) {
    if (std::holds_alternative<std::string>(settings[key])) settings[key] = 1e-3;
  }
  Experiment trial = spec.experiment;
  trial.fixed = Settings(std::move(settings));
  trial.grid = std::move(grid);
  return trial;
}

// Where a checkpoint takes seconds, the start of one run has to tell all.
MeasuredCost measure_one_start(const spec::Spec& spec, std::size_t variant, std::int64_t steps,
                               const RunCost& estimate, Target target) {
  const Grid grid = {
      {{"checkpoints", {2.0}}}, {spec.experiment.grid.epsilon.back()}, {1}, {steps}, {0}};
  descent::Engine engine(trial_of(spec, variant, grid), spec.inputs, target);
  const Layout layout = engine.layout_of(0);
  StepWatcher watcher(steps);
  const double began = cluster::thread_seconds();
  engine.execute({0, {0}, {}}, layout, watcher);
  MeasuredCost cost;
  cost.checkpoint = watcher.first_time() - began;
  cost.step = cost.lone_step = watcher.seconds_per_step().value_or(
      cost.checkpoint * estimate.per_step / estimate.per_checkpoint);
  return cost;
}

}  // namespace

bool is_slow_to_measure(const RunCost& estimate) { return estimate.per_checkpoint > 2e8; }

MeasuredCost measure_cost(const spec::Spec& spec, std::size_t variant, LongestCell longest,
                          const RunCost& estimate, Target target) {
  if (is_slow_to_measure(estimate))
    return measure_one_start(spec, variant, longest.steps, estimate, target);
  const Grid& whole = spec.experiment.grid;
  const std::size_t runs = std::min(estimate.width, longest.runs);
  const std::int64_t most_steps = longest.steps;
  const std::int64_t few = std::min<std::int64_t>(most_steps, 5);
  const auto many = static_cast<std::int64_t>(
      std::clamp(2e7 / (estimate.per_step * static_cast<double>(runs)), static_cast<double>(few),
                 static_cast<double>(most_steps)));

  // The trial has three T, and checkpoints either at the ends or at every step.
  Grid grid = {{{"checkpoints", {2.0, 6.0}}}, whole.epsilon, {1}, {1, few, many}, {}};
  grid.epsilon.resize(std::min(grid.epsilon.size(), runs));
  grid.seeds.resize((runs + grid.epsilon.size() - 1) / grid.epsilon.size());
  std::iota(grid.seeds.begin(), grid.seeds.end(), 0);
  descent::Engine engine(trial_of(spec, variant, grid), spec.inputs, target);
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

}  // namespace perfsweep::sweep
