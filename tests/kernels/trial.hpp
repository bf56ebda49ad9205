#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "descent/reference_kernel.hpp"
#include "kernels/simd.hpp"
#include "problems/registry.hpp"

namespace perfsweep::kernels::trial {

using Geometry = Domain::Geometry;
using Doubles = std::vector<double>;

inline std::vector<Target> simd_targets() {
  std::vector<Target> targets = available_targets();
  targets.erase(targets.begin());
  return targets;
}

struct State {
  std::uint64_t seed;
  double epsilon;
  Doubles theta, deployed, theta_sum;

  bool operator==(const State&) const = default;
};

/// A problem on random rows, and the means to run it on any kernel.
struct Trial {
  Settings::Map changes;
  std::size_t features = 5;
  std::int64_t K = 1;
  Domain domain = {};
  bool every_feature_moves = true;
  std::size_t row_count = 37;
  std::size_t steps = 11;
  double step_size = 0.3;

  Settings settings() const {
    Settings::Map all = changes;
    all.insert({{"kind", std::string("linear")},
                {"loss", std::string("sigmoid")},
                {"c", 0.7},
                {"l2", 0.01},
                {"intercept", false},
                {"movers", std::string("all")},
                {"batch", 1.0},
                {"hidden", Doubles{}},
                {"response_steps", 1.0}});
    return Settings(all);
  }

  std::string name() const {
    std::string text = ::testing::PrintToString(
        std::tuple(features, K, static_cast<int>(domain.geometry), every_feature_moves));
    for (const auto& [key, value] : changes) text += " " + key + "=" + to_text(value);
    return text;
  }
};

class Runner {
 public:
  explicit Runner(const Trial& trial)
      : trial_(trial),
        settings_(trial.settings()),
        rows_(trial.row_count, trial.features),
        moving_(trial.features, 1.0) {
    Random random(7, Purpose::check);
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (double& x : rows_.x(i)) x = 2 * random.uniform() - 1;
      rows_.y(i) = random.bernoulli(0.4) ? 1 : -1;
    }
    for (std::size_t j = 1; !trial.every_feature_moves && j < moving_.size(); j += 3)
      moving_[j] = 0;
    model_ = problems::find_problem(settings_.word("kind")).make({settings_, rows_, moving_});
    for (std::size_t n = 0; n < trial.steps; ++n) gamma_.push_back(trial.step_size / (1 + 0.1 * n));
  }

  std::unique_ptr<Kernel> kernel(Target target) const {
    return target == Target::reference
               ? descent::make_reference_kernel(*model_, settings_.number("batch"), trial_.domain)
               : make_simd_kernel(target, settings_, moving_, trial_.domain);
  }

  /// `count` runs, `per_seed` to a seed.
  std::vector<State> starts(std::size_t count, std::size_t per_seed) const {
    const auto size = static_cast<std::size_t>(model_->parameters());
    std::vector<State> states;
    for (std::size_t i = 0; i < count; ++i) {
      Random random(i, Purpose::start);
      Doubles theta(size);
      for (double& value : theta) {
        value =
            trial_.domain.on_simplex() ? 1.0 / size : random.normal() / std::sqrt(trial_.features);
      }
      states.push_back({i / per_seed, 0.3 * (i % 3), theta, Doubles(size, not_a_number),
                        Doubles(trial_.domain.constrained() ? size : 0)});
    }
    return states;
  }

  void advance(const Kernel& kernel, std::span<State> states, std::size_t first, std::size_t end,
               int threads = 1) const {
    const std::size_t batch = std::isinf(settings_.number("batch")) ? 0 : settings_.whole("batch");
    std::map<std::uint64_t, std::vector<std::uint32_t>> draws;
    std::vector<Lane> lanes;
    for (State& state : states) {
      std::vector<std::uint32_t>& drawn = draws[state.seed];
      drawn.resize((end - first) * batch);
      kernel.draw(state.seed, first * batch, rows_.size(), drawn);
      lanes.push_back(
          {state.seed, state.epsilon, drawn, state.theta, state.deployed, state.theta_sum});
    }
    const Segment segment{static_cast<std::int64_t>(first),
                          std::span(gamma_).subspan(first, end - first)};
    kernel.advance(rows_, trial_.K, segment, lanes, threads);
  }

  /// sps, risk and accuracy of each state in turn.
  Doubles measure(const Kernel& kernel, std::span<const State> states, int threads = 1,
                  Kernel::Measure what = Kernel::Measure::everything) const {
    std::vector<Probe> probes;
    for (const State& state : states) probes.push_back({state.seed, state.epsilon, state.theta});
    kernel.evaluate(rows_, what, probes, threads);
    Doubles measures;
    for (const Probe& probe : probes)
      measures.insert(measures.end(), {probe.sps, probe.risk, probe.accuracy});
    return measures;
  }

 private:
  Trial trial_;
  Settings settings_;
  Rows rows_;
  Doubles moving_, gamma_;
  std::unique_ptr<Model> model_;
};

}  // namespace perfsweep::kernels::trial
