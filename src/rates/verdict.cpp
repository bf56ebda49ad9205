#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "perfsweep/error.hpp"
#include "rates/claim.hpp"
#include "rates/rate.hpp"
#include "text/names.hpp"

namespace perfsweep::rates {
namespace {

// mean − bound in a check that the statistics will decide, and how far the mean itself may be off.
struct Excess {
  std::size_t check;
  Statistic over_bound;
  double too_high, too_low;
};

// Lines between n log-spaced checkpoints overestimate a falling curve by about (ln T / n)²/5 of its
// value. The parabolas that are used wherever they can be err by less.
double quadrature_error(const Cell& cell) {
  const double checkpoints = cell.settings.number("checkpoints");
  return cell.T < checkpoints ? 0 : std::pow(std::log(cell.T) / checkpoints, 2) / 4;
}

// Sets the check's terms and bound, and returns each seed's bound.
std::vector<double> evaluate_bound(const Cell& cell, const Inequality& inequality, Check& check) {
  const SeedBound bound = inequality.bound(cell);
  std::vector<double> by_seed(cell.sweep.grid().seeds.size());
  check.bound = 0;
  for (const std::size_t seed : cell.seeds) {
    const std::vector<Term> terms = bound(seed);
    check.terms.resize(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i) {
      check.terms[i] = {terms[i].name, check.terms[i].value + terms[i].value / cell.seeds.size()};
      by_seed[seed] += terms[i].value;
    }
  }
  for (const Term& term : check.terms) check.bound += term.value;
  return by_seed;
}

// Why a cell's mean cannot be compared with its bound; empty if it can.
std::string doubt(const Cell& cell, const Inequality& inequality, const Statistic& mean) {
  if (cell.counts.diverged > 0) return "runs diverged";
  if (mean.freedom == 0) return "one seed gives no interval";
  if (inequality.metric == "twin_distance" || inequality.measured) {
    // Twins part only once they draw the row that differs, and a mean of zeros has no spread.
    const auto distance = cell.sweep.recorded("twin_distance", cell.place);
    const std::size_t parted =
        std::ranges::count_if(cell.seeds, [&](std::size_t seed) { return distance[seed] > 0; });
    if (parted < std::min(enough_seeds, cell.seeds.size())) return "too few twins have parted";
  }
  return {};
}

std::optional<Excess> compare(const Cell& cell, const Inequality& inequality, Check& check) {
  const Sweep& sweep = cell.sweep;
  const std::span<const double> values = sweep.recorded(inequality.metric, cell.place);
  const Statistic mean = sweep.mean(values, cell.place);
  if (cell.counts.diverged == 0 && std::isnan(mean.value)) {
    check.reason = "the runs do not record " + inequality.metric;
    return {};
  }
  std::vector<double> excess = evaluate_bound(cell, inequality, check);
  if (cell.counts.diverged == 0 && !std::isfinite(check.bound)) {
    check.terms.clear();
    check.bound = not_a_number;
    check.reason = "the bound is not finite";
    return {};
  }
  check.verdict = Verdict::inconclusive;
  check.mean = mean.estimate();
  check.reason = sweep.objection(inequality.metric, cell.place.variant);
  if (check.reason.empty()) check.reason = doubt(cell, inequality, mean);
  if (!check.reason.empty()) return {};

  for (std::size_t seed = 0; seed < excess.size(); ++seed) {
    excess[seed] = values[seed] - (inequality.measured ? excess[seed] : check.bound);
  }
  const double rounding = 1e-12 * std::abs(check.bound);
  const double too_high = inequality.metric == "sps_mean" ? quadrature_error(cell) * mean.value : 0;
  const double too_low =
      inequality.metric == "excess_risk" ? std::fmax(cell.mean("optimum_gap"), 0) : 0;
  return Excess{0, sweep.mean(excess, cell.place), too_high + rounding, too_low - rounding};
}

// A claim holds only if every check does, so that needs no allowance for their number. One
// violation is enough, so each is tested at 2.5% divided by their number.
void decide(const Excess& excess, std::size_t comparisons, Check& check) {
  if (excess.over_bound.estimate().high + excess.too_low <= 0) {
    check.verdict = Verdict::holds;
  } else if (excess.over_bound.estimate(0.05 / comparisons).low > excess.too_high) {
    check.verdict = Verdict::violated;
  } else {
    check.reason = "the mean is too close to the bound for its error";
  }
}

}  // namespace

Claim check_theorem(const Sweep& sweep, const Theorem& theorem) {
  Claim claim;
  claim.name = theorem.name;
  claim.statement = theorem.statement;
  std::vector<Excess> excesses;
  for (const Place& place : sweep.cells()) {
    const Cell cell(sweep, place);
    const std::string obstacle =
        cell.seeds.empty() ? theorem.setting_obstacle(cell) : theorem.obstacle(cell);
    for (const Inequality& inequality : theorem.inequalities) {
      Check& check = claim.checks.emplace_back();
      check.place = place;
      check.metric = inequality.metric;
      check.counts = cell.counts;
      check.reason = obstacle;
      if (!obstacle.empty()) continue;
      if (cell.seeds.empty()) {
        check.verdict = Verdict::pending;
        check.reason = "no run has finished";
      } else if (auto excess = compare(cell, inequality, check)) {
        excess->check = claim.checks.size() - 1;
        excesses.push_back(std::move(*excess));
        if (!theorem.constants.empty() && claim.constants != "on-a-ball") {
          claim.constants = cell.smallest("proved") == 0 ? "on-a-ball" : "proved";
        }
      }
    }
  }
  for (const Excess& excess : excesses) decide(excess, excesses.size(), claim.checks[excess.check]);
  claim.conclude(sweep);
  return claim;
}

std::vector<Claim> check_claims(const Sweep& sweep, const std::vector<std::string>& names,
                                const std::optional<std::string>& bound,
                                const std::string& metric) {
  const std::vector theorems{greedy_theorem(), lazy_theorem(), projected_theorem(),
                             mirror_theorem(), stability_theorem()};
  std::vector<std::string> valid(theorems.size());
  std::ranges::transform(theorems, valid.begin(), &Theorem::name);
  const std::vector<std::string> wanted = names.empty() ? valid : names;
  valid.insert(valid.end(), {"bias-free-limit", "custom"});
  for (const std::string& name : wanted) {
    if (std::ranges::count(valid, name) == 0) {
      throw BadInput(fmt::format("unknown claim \"{}\"; {}", name, text::suggest(name, valid)));
    }
    if (name == "custom" && !bound) throw BadInput("the claim \"custom\" needs --bound");
  }
  std::optional<Theorem> custom;
  if (bound) custom = custom_theorem(sweep, *bound, metric);

  std::vector<Claim> claims;
  for (const std::string& name : wanted) {
    if (name == "custom" || std::ranges::count(claims, name, &Claim::name) > 0) continue;
    const auto theorem = std::ranges::find(theorems, name, &Theorem::name);
    claims.push_back(theorem == theorems.end() ? check_bias_free_limit(sweep)
                                               : check_theorem(sweep, *theorem));
  }
  if (custom) claims.push_back(check_theorem(sweep, *custom));
  return claims;
}

}  // namespace perfsweep::rates
