#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/trial.hpp"

namespace perfsweep::kernels::trial {
namespace {

void expect_close(const Trial& trial, const Doubles& found, const Doubles& expected) {
  ASSERT_EQ(found.size(), expected.size());
  const bool single = trial.precision == Precision::float32;
  for (std::size_t i = 0; i < found.size(); ++i) {
    ASSERT_NEAR(
        found[i], expected[i],
        single ? 2e-5 * std::abs(expected[i]) + 1e-5 : 1e-11 * std::abs(expected[i]) + 1e-13)
        << "at " << i;
  }
}

const std::vector<Domain> domains = {
    {}, {}, {}, {Geometry::ball, 0.8}, {Geometry::simplex, 1}, {Geometry::entropy, 1}};

template <class T>
T pick(Random& random, const std::vector<T>& choices) {
  return choices[random.below(choices.size())];
}

/// Every size with every batch in each precision, and the other settings at random.
std::vector<Trial> trials() {
  std::vector<Trial> all;
  Random random(1, Purpose::check);
  const auto add = [&](Settings::Map changes, std::size_t features, double batch) {
    changes["batch"] = batch;
    changes["movers"] = pick<std::string>(random, {"all", "positive"});
    all.push_back({changes, features, pick<std::int64_t>(random, {1, 1, 3, 40}),
                   pick(random, domains), random.bernoulli(0.6),
                   pick<std::size_t>(random, {5, 37, 150})});
    all.push_back(all.back());
    all.back().precision = Precision::float32;
  };
  for (const std::size_t features : {1, 3, 8, 10, 13, 16, 17, 57, 130}) {
    for (const double batch : {1.0, 1.0, 1.0, 1.0, 2.0, 5.0, 8.0, 31.0, 33.0, 70.0, infinity}) {
      add({{"loss", pick<std::string>(random, {"sigmoid", "logistic", "hinge"})},
           {"intercept", random.bernoulli(0.4)}},
          features, batch);
    }
  }
  for (const Doubles& hidden : std::vector<Doubles>{{}, {1}, {8}, {11, 3}, {35, 9, 17}}) {
    for (const double batch : {1.0, 1.0, 1.0, 2.0, 3.0, 8.0, 19.0, 32.0, 45.0, infinity}) {
      add({{"kind", std::string("network")},
           {"hidden", hidden},
           {"response_steps", pick<double>(random, {1, 1, 3})}},
          pick<std::size_t>(random, {1, 7, 8, 21}), batch);
    }
  }
  return all;
}

TEST(SimdKernels, MatchTheReference) {
  for (const Trial& trial : trials()) {
    SCOPED_TRACE(trial.name());
    const Runner runner(trial);
    const auto reference = runner.kernel(Target::reference);
    std::vector<State> expected = runner.starts(3, 2);
    runner.advance(*reference, expected, 0, trial.steps);
    const Doubles measures = runner.measure(*reference, expected);
    for (const Target target : simd_targets()) {
      SCOPED_TRACE(name_of(target));
      const auto kernel = runner.kernel(target);
      std::vector<State> found = runner.starts(3, 2);
      runner.advance(*kernel, found, 0, trial.steps);
      for (std::size_t i = 0; i < found.size(); ++i) {
        expect_close(trial, found[i].theta, expected[i].theta);
        expect_close(trial, found[i].deployed, expected[i].deployed);
        expect_close(trial, found[i].theta_sum, expected[i].theta_sum);
      }
      const Doubles everything = runner.measure(*kernel, expected);
      expect_close(trial, everything, measures);
      const Doubles fewer = runner.measure(*kernel, expected, 1, Kernel::Wanted::risk_and_accuracy);
      EXPECT_EQ(fewer[4], everything[4]);
      EXPECT_EQ(fewer[5], everything[5]);
    }
  }
}

TEST(SimdOracles, MatchTheReferenceWithTheSameBitsAloneAndInABundle) {
  std::size_t per_seed = 0;
  std::vector<Trial> all = trials();
  all.push_back({.changes = {{"batch", 3.0}}, .features = 70});
  for (Trial& trial : all) {
    per_seed = per_seed % 5 + 1;
    trial.changes["free_intercept"] = per_seed == 2;
    const Runner runner(trial);
    const std::vector<State> states = runner.starts(7, per_seed);
    const auto reference = runner.kernel(Target::reference);
    const std::vector<Doubles> expected = runner.ask(*reference, states);
    for (const Target target : simd_targets()) {
      SCOPED_TRACE(trial.name() + " on " + std::string(name_of(target)));
      const auto kernel = runner.kernel(target);
      const std::vector<Doubles> found = runner.ask(*kernel, states);
      for (std::size_t i = 0; i < states.size(); ++i) expect_close(trial, found[i], expected[i]);
      ASSERT_EQ(runner.ask(*kernel, {&states[5], 1})[0], found[5]);
      expect_close(trial, runner.measure(*kernel, {&states[1], 1}),
                   runner.measure(*reference, {&states[1], 1}));
    }
  }
}

TEST(SimdOracles, GiveTheSameBitsOnThreeThreads) {
  const Runner runner({.changes = {{"batch", infinity}}, .features = 901, .row_count = 5003});
  const auto kernel = runner.kernel(available_targets().back());
  EXPECT_EQ(runner.ask(*kernel, runner.starts(1, 1), 3), runner.ask(*kernel, runner.starts(1, 1)));
}

TEST(SimdKernels, BitsDependOnNeitherNeighboursNorCuts) {
  std::size_t per_seed = 0;
  for (const Trial& trial : trials()) {
    const Runner runner(trial);
    per_seed = per_seed % 11 + 1;
    for (const Target target : simd_targets()) {
      SCOPED_TRACE(trial.name() + " on " + std::string(name_of(target)));
      const auto kernel = runner.kernel(target);
      std::vector<State> together = runner.starts(kernel->fused_sgd()->fused_width() + 3, per_seed);
      std::vector<State> apart = together;
      runner.advance(*kernel, together, 0, trial.steps);
      for (std::size_t i = 0; i < apart.size(); i += 3) {
        const std::span alone(&apart[i], 1);
        runner.advance(*kernel, alone, 0, 1);
        runner.advance(*kernel, alone, 1, 5);
        runner.advance(*kernel, alone, 5, trial.steps);
        ASSERT_TRUE(apart[i] == together[i]) << "run " << i;
      }
    }
  }
}

TEST(SimdKernels, AMeasureDependsOnNoOtherModel) {
  std::size_t models = 0;
  for (const Trial& trial : trials()) {
    const Runner runner(trial);
    models = models % 19 + 1;
    const std::vector<State> states = runner.starts(models, 3);
    for (const Target target : simd_targets()) {
      const auto kernel = runner.kernel(target);
      Doubles apart;
      for (const State& state : states) {
        std::ranges::copy(runner.measure(*kernel, {&state, 1}), std::back_inserter(apart));
      }
      ASSERT_EQ(runner.measure(*kernel, states), apart)
          << trial.name() << " on " << name_of(target);
    }
  }
}

TEST(SimdKernels, ThreadsChangeNoBit) {
  const Trial linear{
      .changes = {{"batch", infinity}}, .features = 301, .K = 2, .row_count = 5003, .steps = 3};
  Trial network{
      {{"kind", std::string("network")}, {"hidden", Doubles{41, 9}}, {"batch", 999.0}}, 57, 2};
  network.row_count = 701;
  network.steps = 3;
  // Its rows are sorted within each chunk, and the last chunk has three.
  Trial sorted = network;
  sorted.changes["movers"] = std::string("positive");
  sorted.changes["batch"] = 1027.0;
  std::vector<Trial> all = {linear, network, sorted, linear, sorted};
  all[3].precision = all[4].precision = Precision::float32;
  for (const Trial& trial : all) {
    const Runner runner(trial);
    std::vector<State> expected = runner.starts(10, 2);
    runner.advance(*runner.kernel(Target::reference), expected, 0, trial.steps);
    for (const Target target : simd_targets()) {
      const auto kernel = runner.kernel(target);
      std::vector<State> one = runner.starts(10, 2);
      std::vector<State> three = one;
      runner.advance(*kernel, one, 0, trial.steps, 1);
      runner.advance(*kernel, three, 0, trial.steps, 3);
      EXPECT_TRUE(one == three) << trial.name();
      EXPECT_EQ(runner.measure(*kernel, one, 1), runner.measure(*kernel, one, 3));
      expect_close(trial, three[1].theta, expected[1].theta);
    }
  }
}

TEST(SimdKernels, ADivergedLaneStaysSoAndDisturbsNoOther) {
  for (const Trial& trial : trials()) {
    const Runner runner(trial);
    const auto kernel = runner.kernel(available_targets().back());
    std::vector<State> clean = runner.starts(4, 4);
    std::vector<State> mixed = clean;
    mixed[0].theta[0] = not_a_number;
    mixed[1].theta[0] = infinity;
    mixed[3].theta[0] = -infinity;
    runner.advance(*kernel, clean, 0, trial.steps);
    runner.advance(*kernel, mixed, 0, trial.steps);
    EXPECT_TRUE(mixed[2] == clean[2]) << trial.name();
    EXPECT_EQ(runner.measure(*kernel, mixed)[6], runner.measure(*kernel, clean)[6]) << trial.name();
    for (const std::size_t i : {0, 1, 3})
      EXPECT_FALSE(std::isfinite(mixed[i].theta[0])) << trial.name();
  }
}

TEST(SimdKernels, KeepAFloat32InSinglePrecision) {
  for (const Trial& trial : trials()) {
    if (trial.precision != Precision::float32) continue;
    const Runner runner(trial);
    std::vector<State> states = runner.starts(2, 2);
    runner.advance(*runner.kernel(available_targets().back()), states, 0, trial.steps);
    for (const double entry : states[1].theta)
      ASSERT_EQ(entry, static_cast<float>(entry)) << trial.name();
  }
}

// With c = 0 only the regulariser acts, so a step multiplies θ by 1 − γ l2. Rounded to float32, the
// factor 1 − 2e-6 would shrink θ by 1.3% too much.
TEST(SimdKernels, KeepTheDigitsOfASmallDecayInSinglePrecision) {
  for (const std::size_t features : {3, 20}) {
    Trial trial{
        .changes = {{"c", 0.0}, {"l2", 1e-6}}, .features = features, .steps = 1, .step_size = 2};
    trial.precision = Precision::float32;
    const Runner runner(trial);
    const auto kernel = runner.kernel(available_targets().back());
    const std::vector<State> starts = runner.starts(4000 / features, 4);
    std::vector<State> states = starts;
    runner.advance(*kernel, states, 0, 1);
    double shrunk = 0, count = 0;
    for (std::size_t i = 0; i < states.size(); ++i) {
      for (std::size_t j = 0; j < features; ++j, ++count)
        shrunk += 1 - states[i].theta[j] / starts[i].theta[j];
    }
    EXPECT_NEAR(shrunk / count, 2e-6, 2e-9);
  }
}

TEST(SimdKernels, AHugeStepStaysInTheDomain) {
  for (const Domain& domain : std::span(domains).last(3)) {
    const Trial trial{.changes = {{"loss", std::string("logistic")}},
                      .features = 11,
                      .domain = domain,
                      .step_size = 1e200};
    const Runner runner(trial);
    for (const Target target : simd_targets()) {
      std::vector<State> states = runner.starts(1, 1);
      runner.advance(*runner.kernel(target), states, 0, trial.steps);
      const Doubles& theta = states[0].theta;
      if (domain.on_simplex()) {
        EXPECT_NEAR(std::accumulate(theta.begin(), theta.end(), 0.0), 1, 1e-14);
        EXPECT_EQ(std::ranges::min(theta),
                  domain.geometry == Geometry::entropy ? Domain::smallest_weight : 0);
      } else {
        EXPECT_NEAR(std::inner_product(theta.begin(), theta.end(), theta.begin(), 0.0), 0.64,
                    1e-14);
      }
    }
  }
}

#if defined(__x86_64__) || defined(__aarch64__)
TEST(SimdKernels, FlushDenormalsAndRestoreTheMode) {
  for (const double batch : {1.0, 20.0}) {
    // With c = 0 only the regulariser acts, and θ shrinks more than a thousandfold.
    const Trial trial{.changes = {{"c", 0.0}, {"l2", 3.0}, {"batch", batch}}};
    const Runner runner(trial);
    std::vector<State> states = runner.starts(1, 1);
    states[0].theta.assign(trial.features, 1e-306);
    runner.advance(*runner.kernel(available_targets().back()), states, 0, trial.steps);
    EXPECT_EQ(states[0].theta, Doubles(trial.features, 0.0));
    const volatile double tiny = 1e-306;
    EXPECT_GT(tiny * 1e-5, 0);
  }
}
#endif

TEST(SimdKernels, DrawTheSameRowsAsTheScalarStream) {
  const Runner runner({});
  for (const Target target : simd_targets()) {
    const auto kernel = runner.kernel(target);
    for (const std::uint64_t first : {0ULL, 1ULL, 7ULL, (1ULL << 34) - 50}) {
      for (const std::size_t size : {0, 2, 97, 1000}) {
        for (const std::uint32_t count : {1U, 800U, 0xFFFFFFFFU}) {
          std::vector<std::uint32_t> found(size);
          std::vector<std::uint32_t> expected(size);
          kernel->draw(0xFEDCBA98F6543210, first, count, found);
          draw_rows(0xFEDCBA98F6543210, first, count, expected);
          ASSERT_EQ(found, expected) << name_of(target);
        }
      }
    }
  }
}

TEST(SimdKernels, ExistOnlyForThisProcessor) {
  const Target foreign = available_targets().back() == Target::neon ? Target::avx2 : Target::neon;
  EXPECT_THROW(Runner({}).kernel(foreign), BadInput);
}

}  // namespace
}  // namespace perfsweep::kernels::trial
