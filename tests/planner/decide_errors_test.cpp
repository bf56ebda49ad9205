// How often the whole procedure of `decide` ends in a wrong finding, on planted data. It prints the
// tables of docs/deciding.md.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "planner/planted_rounds.hpp"

namespace perfsweep::planner {
namespace {

using rates::light, rates::squared_normal, rates::Verdict;

constexpr int trials = 200;
const std::vector<std::int64_t> first_T = {10, 30, 100, 300};
// The planner's rules were not chosen on this one.
const rates::Noise heavy{"heavy", rates::lognormal(0.5), rates::lognormal(1)};

struct Truth {
  const char* name;
  Law law;
  /// As T → ∞.
  double exponent;
  double floor = 0;
  /// Where a law is known to defeat the method, these limits keep that from getting worse.
  double most_floors = 0.05, most_misses = 0.1;
};

// Shares of the trials.
struct Outcomes {
  double settled = 0, floors = 0, floors_missed = 0, exponents = 0, exponents_missed = 0;
};

Outcomes outcomes_of(const Truth& truth, const rates::Noise& noise) {
  Outcomes shares;
  const auto count = [](double& share, bool happened) { share += happened ? 1.0 / trials : 0; };
  for (int trial = 0; trial < trials; ++trial) {
    PlantedRounds rounds({truth.law}, noise, first_T, 4, {"loss"}, trial);
    count(shares.settled, rounds.finish().is_settled());
    const rates::Rate& rate = rounds.rates[0];
    const bool has_exponent =
        rate.regime() == rates::Regime::asymptotic && std::isfinite(rate.exponent.value);
    count(shares.floors, rate.floor_found());
    count(shares.floors_missed, rate.floor_found() && !rates::covers(rate.floor, truth.floor));
    count(shares.exponents, has_exponent);
    count(shares.exponents_missed, has_exponent && !rates::covers(rate.exponent, truth.exponent));
  }
  fmt::print(
      "{:26} {:6} settled {:5.1f}, floors {:5.1f}, missed {:4.1f}, exponents {:5.1f}, missed "
      "{:4.1f}\n",
      truth.name, noise.name, 100 * shares.settled, 100 * shares.floors, 100 * shares.floors_missed,
      100 * shares.exponents, 100 * shares.exponents_missed);
  return shares;
}

using std::log, std::pow, std::sqrt;

TEST(DecideErrors, APowerIsSettledAndCoveredAndHasNoFloor) {
  for (const rates::Noise& noise : {light, squared_normal, heavy}) {
    const Outcomes shares =
        outcomes_of({"1/sqrt T", [](double T) { return 1 / sqrt(T); }, 0.5}, noise);
    EXPECT_GE(shares.settled, 0.9) << noise.name;
    EXPECT_LE(shares.floors, 0.05) << noise.name;
    EXPECT_LE(shares.exponents_missed, 0.1 * shares.exponents) << noise.name;
  }
}

TEST(DecideErrors, ABentRateIsCoveredAndHasNoFloor) {
  const std::vector<Truth> truths = {
      {"1/(1 + sqrt T/30)", [](double T) { return 1 / (1 + sqrt(T) / 30); }, 0.5},
      {"1/T + 0.01/sqrt T", [](double T) { return 1 / T + 0.01 / sqrt(T); }, 0.5},
      {"log T/T", [](double T) { return log(T) / T; }, 1}};
  for (const Truth& truth : truths) {
    for (const rates::Noise& noise : {light, squared_normal}) {
      const Outcomes shares = outcomes_of(truth, noise);
      EXPECT_LE(shares.floors, 0.05) << truth.name << ", " << noise.name;
      EXPECT_GE(shares.exponents, 0.8) << truth.name << ", " << noise.name;
      EXPECT_LE(shares.exponents_missed, 0.1 * shares.exponents)
          << truth.name << ", " << noise.name;
    }
  }
}

TEST(DecideErrors, ASlowFallIsSeldomTakenForAFloor) {
  const std::vector<Truth> truths = {
      {"1/sqrt T + 0.025 T^-0.1", [](double T) { return 1 / sqrt(T) + 0.025 * pow(T, -0.1); }, 0.1},
      {"1/log T", [](double T) { return 1 / log(T); }, 0}};
  for (const Truth& truth : truths) {
    for (const rates::Noise& noise : {light, squared_normal}) {
      const Outcomes shares = outcomes_of(truth, noise);
      EXPECT_LE(shares.floors, 0.05) << truth.name << ", " << noise.name;
      EXPECT_LE(shares.exponents_missed, 0.1) << truth.name << ", " << noise.name;
    }
  }
}

// The planner's rules were not chosen on these.
TEST(DecideErrors, OnHeldOutLaws) {
  const std::vector<Truth> truths = {
      {"T^(-1/3) + 5 T^(-2/3)", [](double T) { return pow(T, -1 / 3.0) + 5 * pow(T, -2 / 3.0); },
       1 / 3.0},
      {"1/sqrt(T log T)", [](double T) { return 1 / sqrt(T * log(T)); }, 0.5, 0, 0.05, 0.4},
      {"1/T + 0.01/log T", [](double T) { return 1 / T + 0.01 / log(T); }, 0},
      {"1/T + 0.002 T^-0.05", [](double T) { return 1 / T + 0.002 * pow(T, -0.05); }, 0.05, 0, 0.25,
       0.25}};
  for (const Truth& truth : truths) {
    const Outcomes shares = outcomes_of(truth, light);
    EXPECT_LE(shares.floors, truth.most_floors) << truth.name;
    EXPECT_LE(shares.exponents_missed, truth.most_misses) << truth.name;
  }
}

TEST(DecideErrors, AFloorIsFoundAndCovered) {
  const Truth truth{"1/sqrt T + 0.03", [](double T) { return 1 / sqrt(T) + 0.03; }, 0.5, 0.03};
  for (const rates::Noise& noise : {light, squared_normal, heavy}) {
    const Outcomes shares = outcomes_of(truth, noise);
    EXPECT_GE(shares.floors, 0.9) << noise.name;
    EXPECT_LE(shares.floors_missed, 0.1 * shares.floors) << noise.name;
    EXPECT_LE(shares.exponents_missed, 0.1 * shares.exponents) << noise.name;
  }
}

// The share of trials in which a bound of `factor` times the mean gets a verdict. T stays as it is.
double share_of(Verdict verdict, double factor, const rates::Noise& noise,
                const std::vector<std::int64_t>& T) {
  const Question question{"loss", {}, fmt::format("{}/T", factor), "loss", 0.05, 1280, T.back()};
  double found = 0;
  for (int trial = 0; trial < 2 * trials; ++trial) {
    PlantedRounds rounds({[](double T) { return 1 / T; }}, noise, T, 4, question, trial);
    rounds.finish();
    found += rounds.claims[0].verdict == verdict;
  }
  fmt::print("bound {} × mean, {} checks, {:6} {} in {:.1f}%\n", factor, T.size(), noise.name,
             to_text(verdict), 50 * found / trials);
  return found / (2 * trials);
}

TEST(DecideErrors, ABoundAtTheMeanSeldomGetsAVerdict) {
  for (const rates::Noise& noise : {light, squared_normal, heavy}) {
    EXPECT_LE(share_of(Verdict::holds, 0.999, noise, {100}), 0.05) << noise.name;
    EXPECT_LE(share_of(Verdict::violated, 1, noise, {100}), 0.05) << noise.name;
    EXPECT_LE(share_of(Verdict::violated, 1, noise, first_T), 0.05) << noise.name;
  }
}

TEST(DecideErrors, ABoundAwayFromTheMeanGetsItsVerdict) {
  for (const rates::Noise& noise : {light, squared_normal, heavy}) {
    EXPECT_GE(share_of(Verdict::holds, 1.3, noise, {100}), 0.95) << noise.name;
    EXPECT_GE(share_of(Verdict::violated, 0.75, noise, {100}), 0.95) << noise.name;
  }
}

}  // namespace
}  // namespace perfsweep::planner
