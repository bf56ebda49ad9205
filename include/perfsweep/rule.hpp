#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "perfsweep/domain.hpp"
#include "perfsweep/error.hpp"
#include "perfsweep/oracle.hpp"
#include "perfsweep/random.hpp"
#include "perfsweep/settings.hpp"

namespace perfsweep {

/// One step of all the runs in a bundle.
struct Step {
  /// The step's number, from 1, and its size γ.
  std::int64_t n;
  double gamma;
  /// The rule changes θ in place. It is projected on the domain afterwards.
  Array& theta;
  /// The model that the data respond to.
  const Array& deployed;
  Oracle& oracle;
  const Domain& domain;
  /// Each run's seed.
  std::span<const std::uint64_t> seeds;
  const Interruption& interruption;
  /// Whether θ is rounded to float32 afterwards, so that its move needs no more digits.
  bool is_single = false;

  /// The usual query: θ itself, under the current deployment.
  Query here() const { return {theta, deployed}; }
  /// A run's own random numbers for this step. They are independent of the samples.
  Random random(std::size_t run) const {
    return {seeds[run], Purpose::rule, static_cast<std::uint64_t>(n - 1)};
  }
  /// Fills each run's vector with the first standard normal draws of `random`.
  void draw_normal(Array& draws) const;
};

/// θ ← θ − γ · direction.
inline void descend(const Step& step, const Array& direction) {
  each([gamma = step.gamma](double& theta, double d) { theta -= gamma * d; }, step.theta,
       direction);
}

/// What a rule needs beyond mean gradients and losses. A sweep that cannot give it is refused
/// before anything runs, and the counts of samples follow from it.
struct Demands {
  /// The batches that a step draws. With 0, `batch` is not used.
  std::size_t batches = 1;
  /// The rule asks for `expectation` once in this many steps, from the first; 0 for never.
  std::int64_t expectation_every = 0;
  bool sample_gradients = false;
  /// The rule looks at the samples z, of which it needs at least this many in a batch; 0 if not.
  std::size_t samples = 0;
  /// Each step is a deployment, so K must be 1.
  bool deploys_every_step = false;
  /// It deploys other models than θ, which a population with memory would have to remember.
  bool deploys_other_models = false;
  /// Its work differs from run to run, so a bundle holds only one.
  bool runs_alone = false;
  /// It needs a loss whose gradient has no jumps.
  bool smooth_loss = false;
  /// It takes a mirror step itself under `geometry = "entropy"`.
  bool mirror_steps = false;
  /// It changes θ only after its last query. Where K is 1, θ can then stand for the deployed model,
  /// which saves a copy at each step.
  bool moves_last = false;
  /// About how many gradients a step costs, for ordering the runs.
  double gradients_per_step = 1;
};

/// What a rule is made from. It lasts as long as the rule.
class RuleContext {
 public:
  RuleContext(const Settings& settings, const Array& start, std::size_t sample_size)
      : settings(settings),
        start(start),
        bundle{start.runs(), start.lanes()},
        sample_size(sample_size) {}

  /// Memory that lasts from step to step, as long as θ unless a size is given. It is saved with a
  /// run in flight, under this name. It starts as zeros, or as the rule's constructor leaves it.
  Array& state(const std::string& name) { return state(name, start.size()); }
  Array& state(const std::string& name, std::size_t size) {
    return states_.emplace_back(name, Array(size, bundle)).second;
  }
  std::deque<std::pair<std::string, Array>>& states() { return states_; }

  /// Working memory as long as θ. What one step leaves in it, the next must not read.
  Array vector() const { return {start.size(), bundle}; }
  PerRun number() const { return PerRun(bundle); }

  /// The rule's keys.
  const Settings& settings;
  /// θ₀. Read it in the constructor alone.
  const Array& start;
  const BundleSize bundle;
  /// The length of a sample z.
  const std::size_t sample_size;

 private:
  std::deque<std::pair<std::string, Array>> states_;
};

/// A method: how the next θ follows from the oracle's answers. One object serves one bundle, and
/// may be made anew between any two steps, so all that it remembers must be in `state`.
class Rule {
 public:
  virtual ~Rule() = default;
  virtual Demands demands() const { return {}; }
  virtual void step(const Step& step) = 0;
};

/// A rule as the spec file knows it.
struct RuleKind {
  std::string name;
  std::string summary;
  std::vector<Key> keys;
  std::function<std::unique_ptr<Rule>(RuleContext&)> make;
  /// The keys of `[method]` that change none of its runs.
  std::vector<std::string> unused_keys = {};
};

/// T has a constructor from RuleContext&, and `static std::vector<Key> keys()`.
template <std::derived_from<Rule> T>
RuleKind describe_rule(std::string name, std::string summary) {
  return {std::move(name), std::move(summary), T::keys(),
          [](RuleContext& context) { return std::make_unique<T>(context); }};
}

}  // namespace perfsweep
