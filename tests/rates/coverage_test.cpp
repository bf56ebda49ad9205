// How often the intervals cover planted truths. It prints the table of docs/fitting.md.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>

#include "perfsweep/random.hpp"
#include "rates/rate.hpp"

namespace perfsweep::rates {
namespace {

constexpr int trials = 400;

// A seed's values are lognormal, with 20% of noise that all T share and 10% of their own.
Rate fit_planted(const std::function<double(double)>& truth, std::size_t seeds, Random& random) {
  std::vector<double> shared(seeds), values(seeds);
  for (double& noise : shared) noise = 0.2 * random.normal();
  std::vector<RatePoint> points;
  for (int i = 0; i <= 8; ++i) {
    const double T = std::pow(10, 2 + i / 2.0);
    for (std::size_t seed = 0; seed < seeds; ++seed) {
      values[seed] = truth(T) * std::exp(shared[seed] + 0.1 * random.normal() - 0.025);
    }
    points.push_back({T, mean_over_seeds(values), {.done = seeds}});
  }
  return fit_rate(std::move(points));
}

bool covers(const Estimate& estimate, double truth) {
  return estimate.low <= truth && truth <= estimate.high;
}

struct Shares {
  double exponent = 0, scale = 0, floor = 0, found = 0, asymptotic = 0, width = 0;
};

Shares simulate(double exponent, double floor, std::size_t seeds) {
  Random random(seeds, Purpose::check, std::lround(100 * exponent));
  int exponents = 0, scales = 0, floors = 0, found = 0, asymptotic = 0;
  double width = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Rate rate =
        fit_planted([=](double T) { return 3 * std::pow(T, -exponent) + floor; }, seeds, random);
    exponents += covers(rate.exponent, exponent);
    scales += covers(rate.scale, 3);
    floors += covers(rate.floor, floor);
    found += rate.floor_found();
    asymptotic += rate.regime() == Regime::asymptotic;
    width += rate.exponent.high - rate.exponent.low;
  }
  const double n = trials;
  return {exponents / n, scales / n, floors / n, found / n, asymptotic / n, width / n};
}

// The floor equals the falling part at T = `crossing`.
void expect_coverage(double crossing, const std::function<void(const Shares&)>& expect_more) {
  for (const double exponent : {0.3, 0.5, 1.0}) {
    for (const std::size_t seeds : {5, 20, 100}) {
      const Shares shares = simulate(exponent, 3 * std::pow(crossing, -exponent), seeds);
      const std::string row = fmt::format(
          "exponent {}, {} seeds: covered {:.3f} {:.3f} {:.3f}, floor found {:.3f}, asymptotic "
          "{:.3f}, width {:.3f}",
          exponent, seeds, shares.exponent, shares.scale, shares.floor, shares.found,
          shares.asymptotic, shares.width);
      fmt::print("{}\n", row);
      SCOPED_TRACE(row);
      EXPECT_GE(shares.exponent, 0.9);
      EXPECT_GE(shares.scale, 0.9);
      EXPECT_GE(shares.floor, 0.9);
      expect_more(shares);
    }
  }
}

TEST(Coverage, WithoutAFloor) {
  expect_coverage(infinity, [](const Shares& shares) {
    EXPECT_LT(shares.found, 0.05);
    EXPECT_GT(shares.asymptotic, 0.9);
    EXPECT_LT(shares.width, 0.1);
  });
}

TEST(Coverage, WithAFloorThatTheDataReach) {
  expect_coverage(1e4, [](const Shares& shares) { EXPECT_GT(shares.found, 0.8); });
}

TEST(Coverage, WithAFloorThatTheDataOnlyApproach) {
  expect_coverage(1e6, [](const Shares&) {});
}

TEST(Coverage, LowerOrderTermsAndTransientsAreNoFloor) {
  const std::vector<std::function<double(double)>> curves = {
      [](double T) { return 1 / std::sqrt(T) + 30 / T; },
      [](double T) { return 1 / std::sqrt(T) + 1000 / T; },
      [](double T) { return 1 / std::sqrt(T) + std::exp(-std::sqrt(T) / 50); },
      [](double T) { return std::pow(T, -0.3) + 3000 / T; },
      [](double T) { return 1 / (1 + std::sqrt(T) / 1000); }};
  for (const auto& curve : curves) {
    for (const std::size_t seeds : {5, 100}) {
      Random random(seeds, Purpose::check);
      int found = 0;
      for (int trial = 0; trial < trials; ++trial) {
        found += fit_planted(curve, seeds, random).floor_found();
      }
      EXPECT_LT(found, 0.05 * trials) << "curve " << &curve - curves.data() << ", " << seeds;
    }
  }
}

}  // namespace
}  // namespace perfsweep::rates
