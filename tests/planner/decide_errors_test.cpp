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
  /// As T → ∞. NaN for a law that is no power.
  double exponent;
  double floor = 0;
};

// Shares of the trials.
struct Outcomes {
  double settled = 0, floors = 0, no_floor = 0;
  /// Of the trials that give an exponent, or find a floor.
  double exponent_covered = 1, floor_covered = 1;
};

Outcomes outcomes_of(const Truth& truth, const rates::Noise& noise) {
  double settled = 0, floors = 0, no_floor = 0, exponents = 0, missed = 0, floors_missed = 0;
  double seeds = 0, logT = 0;
  for (int trial = 0; trial < trials; ++trial) {
    PlantedRounds rounds({truth.law}, noise, first_T, 4, {"loss"}, trial);
    settled += rounds.finish().is_settled();
    const rates::Rate& rate = rounds.rates[0];
    no_floor += rate.floor_verdict == rates::FloorVerdict::none;
    if (rate.floor_found()) {
      ++floors;
      floors_missed += !rates::covers(rate.floor, truth.floor);
    }
    if (rate.regime() == rates::Regime::asymptotic && std::isfinite(rate.exponent.value)) {
      ++exponents;
      missed += !rates::covers(rate.exponent, truth.exponent);
    }
    seeds += std::log(rounds.seeds_at(0, 10)) / trials;
    logT += std::log10(rate.points.back().T) / trials;
  }
  const Outcomes outcomes{settled / trials, floors / trials, no_floor / trials,
                          1 - missed / std::max(exponents, 1.0),
                          1 - floors_missed / std::max(floors, 1.0)};
  fmt::print(
      "{:24} {:6} settled {:5.1f}%, floors {:5.1f}%, covered {:5.1f}%, exponents {:5.1f}%, covered "
      "{:5.1f}%, no floor {:5.1f}% seeds {:.0f} logT {:.1f}\n",
      truth.name, noise.name, 100 * outcomes.settled, 100 * outcomes.floors,
      100 * outcomes.floor_covered, 100 * exponents / trials, 100 * outcomes.exponent_covered,
      100 * outcomes.no_floor, std::exp(seeds), logT);
  return outcomes;
}

TEST(DecideErrors, ARateIsSettledAndCoveredAndHasNoFloor) {
  const std::vector<Truth> truths = {
      {"1/sqrt T", [](double T) { return 1 / std::sqrt(T); }, 0.5},
      {"1/(1 + sqrt T/30)", [](double T) { return 1 / (1 + std::sqrt(T) / 30); }, 0.5},
      {"1/sqrt T + 30/T", [](double T) { return 1 / std::sqrt(T) + 30 / T; }, 0.5},
      {"log T/T", [](double T) { return std::log(T) / T; }, 1},
      {"T^-0.1", [](double T) { return std::pow(T, -0.1); }, 0.1}};
  for (const Truth& truth : truths) {
    for (const rates::Noise& noise : {light, squared_normal, heavy}) {
      const Outcomes outcomes = outcomes_of(truth, noise);
      EXPECT_LE(outcomes.floors, 0.05) << truth.name << ", " << noise.name;
      EXPECT_GE(outcomes.exponent_covered, 0.9) << truth.name << ", " << noise.name;
    }
  }
}

TEST(DecideErrors, ASlowFallIsSeldomTakenForAFloor) {
  const std::vector<Truth> truths = {
      {"1/T + 0.003 T^-0.2", [](double T) { return 1 / T + 0.003 * std::pow(T, -0.2); }, 0.2},
      {"1/sqrt T + 0.025 T^-0.1",
       [](double T) { return 1 / std::sqrt(T) + 0.025 * std::pow(T, -0.1); }, 0.1},
      {"1/log T", [](double T) { return 1 / std::log(T); }, not_a_number}};
  for (const Truth& truth : truths) {
    for (const rates::Noise& noise : {light, squared_normal, heavy}) {
      EXPECT_LE(outcomes_of(truth, noise).floors, 0.05) << truth.name << ", " << noise.name;
    }
  }
}

TEST(DecideErrors, AFloorIsFoundAndCovered) {
  const std::vector<Truth> truths = {
      {"1/sqrt T + 0.03", [](double T) { return 1 / std::sqrt(T) + 0.03; }, 0.5, 0.03},
      {"1/T + 0.001", [](double T) { return 1 / T + 0.001; }, 1, 0.001}};
  for (const Truth& truth : truths) {
    for (const rates::Noise& noise : {light, squared_normal, heavy}) {
      const Outcomes outcomes = outcomes_of(truth, noise);
      EXPECT_GE(outcomes.floor_covered, 0.9) << truth.name << ", " << noise.name;
      EXPECT_GE(outcomes.exponent_covered, 0.9) << truth.name << ", " << noise.name;
    }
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
