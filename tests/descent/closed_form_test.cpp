#include <gtest/gtest.h>

#include <cmath>

#include "core/checkpoints.hpp"
#include "data/data_set.hpp"
#include "descent/local_sweep.hpp"

namespace perfsweep::descent {
namespace {

// The mean over seeds is within four standard errors of what is expected.
void expect_mean(const LocalSweep& sweep, const std::string& variable, std::size_t position,
                 double expected) {
  const auto seeds = static_cast<double>(sweep.records.size());
  double sum = 0;
  double squares = 0;
  for (std::size_t run = 0; run < sweep.records.size(); ++run) {
    const double error = sweep.at(variable, run, position) - expected;
    sum += error;
    squares += error * error;
  }
  const double spread =
      std::sqrt(std::max(squares / seeds - sum * sum / seeds / seeds, 0.0) / seeds);
  EXPECT_NEAR(sum / seeds, 0, 4 * spread + 1e-12) << variable << " at " << position;
  EXPECT_LT(spread, 0.04 * expected);
}

TEST(Gaussian, MatchesItsClosedFormWithNoise) {
  const double epsilon = 0.4, mu = 1.5, gamma = 0.1, variance_of_batch = 4.0 / 2;
  for (const int K : {1, 3}) {
    LocalSweep sweep({"problem.mu=1.5", "problem.sigma=2", "method.batch=2",
                      "method.schedule=constant", "method.step=0.1", "grid.epsilon=0.4",
                      "grid.T=40", "grid.seeds=2000", "grid.K=" + std::to_string(K)});
    sweep.run();
    const double q = std::pow(1 - gamma, K);
    const double rho = q + epsilon * (1 - q);
    double mean = -mu / (1 - epsilon), variance = 0, average = 0;
    for (int t = 0; t <= 40; ++t) {
      const double sps = std::pow(1 - epsilon, 2) * (mean * mean + variance);
      if (t % 10 == 0) {
        expect_mean(sweep, "sps", t, sps);
        expect_mean(sweep, "distance", t, mean * mean + variance);
        expect_mean(sweep, "risk", t, (sps + 4) / 2);
      }
      if (t < 40) average += sps / 40;
      mean *= rho;
      variance = rho * rho * variance + variance_of_batch * gamma * (1 - q * q) / (2 - gamma);
    }
    expect_mean(sweep, "sps_mean", 0, average);
  }
}

TEST(Ring, MatchesItsClosedFormWithNoiseUnderBothSensitivities) {
  for (const std::string sensitivity : {"wasserstein", "tv"}) {
    LocalSweep sweep({"problem.kind=ring", "problem.sensitivity=" + sensitivity, "method.step=4",
                      "grid.epsilon=0.2", "grid.T=100", "grid.K=2", "grid.seeds=1000"});
    sweep.run();
    const double gamma = 4 / (2 * std::sqrt(100));
    const auto sps = [gamma](std::int64_t t) {
      const double left = std::pow(1 - gamma, 4 * t);
      return 0.04 + left + gamma * (1 - left) / (2 - gamma);
    };
    for (const int checkpoint : {0, 3, 30, 63})
      expect_mean(sweep, "sps", checkpoint, sps(checkpoint_times(100, 64)[checkpoint]));
    double average = 0;
    for (int t = 0; t < 100; ++t) average += sps(t) / 100;
    expect_mean(sweep, "sps_mean", 0, average);
    EXPECT_EQ(sweep.at("L_tilde", 0), sensitivity == "tv" ? 2 : 1);
    EXPECT_DOUBLE_EQ(sweep.at("Delta0", 0), 0.7);
  }
}

TEST(Schedules, GiveTheStatedStepSizes) {
  LocalSweep sweep({"method.batch=full", "method.step=0.5", "method.offset=2", "grid.T=9",
                    "grid.K=2", "grid.schedule=[constant, inverse, inverse-sqrt, theorem]"});
  sweep.run();
  std::vector<double> error(4, 1);
  for (int n = 1; n <= 18; ++n) {
    const std::vector<double> gamma = {0.5, 0.5 / (n + 2), 0.5 / std::sqrt(n + 2), 0.5 / (2 * 3)};
    for (int run = 0; run < 4; ++run) error[run] *= 1 - gamma[run];
  }
  for (int run = 0; run < 4; ++run) EXPECT_NEAR(sweep.at("theta", run), 1 - error[run], 1e-14);
}

TEST(MirrorDescent, WithExactCostsIsASoftmax) {
  LocalSweep sweep({"problem.kind=experts", "problem.dimension=5", "problem.gap=0.5",
                    "method.geometry=entropy", "method.batch=full", "method.schedule=optimal",
                    "grid.T=50"});
  sweep.run();
  const double gamma = std::sqrt(2 * std::log(5) / 50) / 0.5;
  double best_weight = 0;
  for (int n = 0; n < 50; ++n) best_weight += 1 / (1 + 4 * std::exp(-gamma * 0.5 * n)) / 50;
  EXPECT_DOUBLE_EQ(sweep.at("gamma", 0), gamma);
  EXPECT_NEAR(sweep.at("theta_average", 0), best_weight, 1e-13);
  EXPECT_NEAR(sweep.at("excess_risk", 0), 0.5 * (1 - best_weight), 1e-13);
}

TEST(Experts, SettleWhereAllCostTheSame) {
  LocalSweep sweep({"problem.kind=experts", "problem.dimension=3", "method.batch=full",
                    "method.schedule=constant", "method.step=0.2", "grid.epsilon=2", "grid.T=300",
                    "grid.geometry=[entropy, euclidean]"});
  sweep.run();
  for (const int run : {0, 1}) {
    EXPECT_NEAR(sweep.at("theta", run), 0.5, 1e-12);  // 2 × 0.5 = 0.5 + 2 × 0.25
    EXPECT_LT(sweep.at("distance", run, 63), 1e-20);
  }
}

TEST(ProjectedHinge, WithExactGradientsAndLazyDeploymentMatchesAPlainLoop) {
  for (const Target target : kernels::available_targets()) {
    LocalSweep sweep({"problem.kind=linear", "problem.loss=hinge", "problem.l2=0.01",
                      "data.dimension=2", "data.rows=50", "method.batch=full", "method.radius=0.8",
                      "method.init=[0.1, -0.2]", "method.step=3", "grid.epsilon=0.3", "grid.T=16",
                      "grid.K=3"});
    sweep.target = target;
    sweep.run();
    const Rows rows = data::make_data_set(sweep.spec.experiment.settings(0), nullptr).train;
    double a = 0.1, b = -0.2, deployed_a = 0, deployed_b = 0, sum_a = 0;
    for (int step = 0; step < 48; ++step) {
      if (step % 3 == 0) std::tie(deployed_a, deployed_b) = std::pair(a, b);
      sum_a += a;
      double slope_a = 0.01 * a, slope_b = 0.01 * b;
      for (std::size_t row = 0; row < 40; ++row) {
        const double u = rows.y(row) * (rows.x(row)[0] - 0.3 * deployed_a);
        const double v = rows.y(row) * (rows.x(row)[1] - 0.3 * deployed_b);
        if (u * a + v * b >= 1) continue;
        slope_a -= u / 40;
        slope_b -= v / 40;
      }
      a -= 0.25 * slope_a;
      b -= 0.25 * slope_b;
      const double shrink = std::min(1.0, 0.8 / std::hypot(a, b));
      a *= shrink;
      b *= shrink;
    }
    EXPECT_NEAR(sweep.at("theta", 0, 1), b, 1e-12) << name_of(target);
    EXPECT_NEAR(sweep.at("theta_average", 0, 0), sum_a / 48, 1e-12) << name_of(target);
  }
}

}  // namespace
}  // namespace perfsweep::descent
