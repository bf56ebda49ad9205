#include "rates/theorems.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "text/expression.hpp"

namespace perfsweep::rates {
namespace {

// A step that equals its limit may be rounded above it.
constexpr double step_slack = 1 + 1e-12;

std::string sampling_obstacle(const Cell& cell) {
  if (cell.is("schedule", "inverse") || cell.is("schedule", "inverse-sqrt")) {
    return "the step size is not constant";
  }
  if (cell.is("sampling", "single-pass") && cell.settings.has("file") && !cell.is("file", "")) {
    return "a single pass through a file does not draw independently";
  }
  return {};
}

std::string performative_obstacle(const Cell& cell) {
  if (cell.is("loss", "hinge")) return "the hinge loss is not smooth";
  if (cell.constrained()) return "theta is constrained";
  return sampling_obstacle(cell);
}

std::string descent_step_obstacle(const Cell& cell) {
  const double limit = 1 / (cell.largest("L") * (1 + std::pow(cell.largest("sigma1"), 2)));
  return cell.largest("gamma") > limit * step_slack ? "gamma is above 1/(L (1 + sigma1^2))" : "";
}

std::string oracle_obstacle(const Cell& cell) {
  if (cell.epsilon != 0) return "epsilon is not 0";
  if (cell.largest("convex") == 0) return "the loss is not convex";
  return sampling_obstacle(cell);
}

std::string optimum_obstacle(const Cell& cell) {
  return std::isnan(cell.mean("excess_risk")) ? "the optimum is not known" : "";
}

// The constants of the performative bounds: the largest over seeds, and the mean of Δ₀.
struct PerformativeConstants {
  explicit PerformativeConstants(const Cell& cell)
      : gamma(cell.largest("gamma")),
        L(cell.largest("L")),
        sensitivity(cell.largest("L_tilde") * cell.epsilon),
        sigma0(cell.largest("sigma0")),
        sigma1(cell.largest("sigma1")),
        Delta0(cell.mean("Delta0")) {}
  double gamma, L, sensitivity, sigma0, sigma1, Delta0;
};

SeedBound for_every_seed(std::vector<Term> terms) {
  return [terms = std::move(terms)](std::size_t) { return terms; };
}

SeedBound greedy_bound(const Cell& cell) {
  const auto [gamma, L, sensitivity, sigma0, sigma1, Delta0] = PerformativeConstants(cell);
  return for_every_seed(
      {{"start", 4 * Delta0 / (gamma * cell.T)},
       {"noise", 2 * L * sigma0 * sigma0 * gamma},
       {"bias", 4 * sensitivity * (sigma0 + (1 + sigma1 * sigma1) * sensitivity)}});
}

SeedBound lazy_bound(const Cell& cell) {
  const auto [gamma, L, sensitivity, sigma0, sigma1, Delta0] = PerformativeConstants(cell);
  const double K = cell.K;
  return for_every_seed(
      {{"start", 8 * Delta0 / (gamma * K * cell.T)},
       {"noise", 4 * L * sigma0 * sigma0 * gamma},
       {"drift", 2.0 / 3 * std::pow(L * cell.largest("G") * gamma * K, 2)},
       {"bias",
        8 * sensitivity / K * (std::sqrt(K) * sigma0 + 2 * (K + sigma1 * sigma1) * sensitivity)}});
}

// Each seed has its own start and rows, and so its own B.
SeedBound projected_bound(const Cell& cell) {
  return [gamma = cell.largest("gamma"), B = cell.sweep.recorded("B", cell.place),
          G = cell.largest("G"), n = cell.K * cell.T](std::size_t seed) -> std::vector<Term> {
    return {{"start", B[seed] * B[seed] / (2 * gamma * n)}, {"noise", gamma * G * G / 2}};
  };
}

SeedBound mirror_bound(const Cell& cell) {
  const double gamma = cell.largest("gamma"), G = cell.largest("G_max");
  return for_every_seed({{"start", std::log(cell.length("theta")) / (gamma * cell.K * cell.T)},
                         {"noise", gamma * G * G / 2}});
}

SeedBound twin_bound(const Cell& cell) {
  return for_every_seed({{"stability", 2 * cell.largest("gamma") * cell.largest("lipschitz") *
                                           cell.K * cell.T / cell.smallest("training_rows")}});
}

SeedBound gap_bound(const Cell& cell) {
  return [distance = cell.sweep.recorded("twin_distance", cell.place),
          G = cell.largest("lipschitz")](std::size_t seed) -> std::vector<Term> {
    return {{"stability", G * distance[seed]}};
  };
}

}  // namespace

std::string Theorem::obstacle(const Cell& cell) const {
  if (std::string broken = setting_obstacle(cell); !broken.empty()) return broken;
  if (cell.counts.diverged > 0 && !constants.empty() && cell.smallest("proved") == 0) {
    return "runs diverged, so no ball holds them";
  }
  for (const std::string& constant : constants) {
    if (std::isfinite(cell.largest(constant))) continue;
    if (cell.counts.diverged > 0) return "runs diverged, and have no constants";
    if (constant == "B") return "the optimum is not known";
    if (std::isnan(cell.largest("proved"))) return "the problem has no constants";
    return "the problem has no constant " + constant;
  }
  return constant_obstacle(cell);
}

Theorem greedy_theorem() {
  return {"greedy",
          "sps_mean <= 4 Delta0/(gamma T) + 2 L sigma0^2 gamma"
          " + 4 L_tilde epsilon (sigma0 + (1 + sigma1^2) L_tilde epsilon)",
          [](const Cell& cell) { return cell.K != 1 ? "K is not 1" : performative_obstacle(cell); },
          {"L", "L_tilde", "sigma0", "sigma1", "Delta0"},
          descent_step_obstacle,
          {{"sps_mean", greedy_bound}}};
}

Theorem lazy_theorem() {
  return {"lazy",
          "sps_mean <= 8 Delta0/(gamma K T) + 4 L sigma0^2 gamma + (2/3) (L G gamma K)^2"
          " + (8 L_tilde epsilon/K) (sqrt(K) sigma0 + 2 (K + sigma1^2) L_tilde epsilon)",
          performative_obstacle,
          {"L", "L_tilde", "sigma0", "sigma1", "G", "Delta0"},
          descent_step_obstacle,
          {{"sps_mean", lazy_bound}}};
}

Theorem projected_theorem() {
  const auto obstacle = [](const Cell& cell) -> std::string {
    if (cell.is("geometry", "entropy")) return "the geometry is not Euclidean";
    return cell.constrained() ? oracle_obstacle(cell) : "theta is not constrained";
  };
  return {"projected",      "excess_risk <= B^2/(2 gamma K T) + gamma G^2/2",
          obstacle,         {"G", "B"},
          optimum_obstacle, {{"excess_risk", projected_bound}}};
}

Theorem mirror_theorem() {
  const auto obstacle = [](const Cell& cell) -> std::string {
    if (!cell.is("geometry", "entropy")) return "the geometry is not entropy";
    const std::vector<double>& start = cell.settings.numbers("init");
    if (std::ranges::adjacent_find(start, std::not_equal_to()) != start.end()) {
      return "the start is not the uniform point";
    }
    return oracle_obstacle(cell);
  };
  return {"mirror",         "excess_risk <= log(d)/(gamma K T) + gamma G_max^2/2",
          obstacle,         {"G_max"},
          optimum_obstacle, {{"excess_risk", mirror_bound}}};
}

Theorem stability_theorem(bool needs_twins) {
  const auto setting_obstacle = [needs_twins](const Cell& cell) -> std::string {
    if (needs_twins && !cell.settings.flag("twin")) return "there are no twin runs";
    if (!cell.is("sampling", "multiple-passes")) return "the runs do not make multiple passes";
    if (cell.is("geometry", "entropy")) return "the geometry is not Euclidean";
    if (cell.is("loss", "hinge")) return "the hinge loss is not smooth";
    if (cell.settings.number("batch") != 1) return "the batch is not 1";
    return oracle_obstacle(cell);
  };
  const auto step_obstacle = [](const Cell& cell) -> std::string {
    return cell.largest("gamma") > 2 / cell.largest("L") * step_slack ? "gamma is above 2/L" : "";
  };
  return {
      "stability",
      "twin_distance <= 2 gamma lipschitz K T/m, and generalisation_gap <= lipschitz twin_distance",
      setting_obstacle,
      {"L", "lipschitz", "training_rows"},
      step_obstacle,
      {{"twin_distance", twin_bound}, {"generalisation_gap", gap_bound, true}}};
}

Theorem custom_theorem(const Sweep& sweep, const std::string& formula, const std::string& metric) {
  sweep.check_metric(metric);
  const std::vector<std::string> constants = {"L", "L_tilde", "sigma0",       "sigma1",
                                              "G", "Delta0",  "G_max",        "lipschitz",
                                              "B", "R",       "training_rows"};
  std::vector<std::string> names = {"gamma", "epsilon", "K", "T"};
  const std::size_t first_constant = names.size();
  names.insert(names.end(), constants.begin(), constants.end());
  const std::size_t first_setting = names.size();
  for (const auto& [name, value] : sweep.settings(0).all()) {
    if (std::holds_alternative<double>(value) && std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  }
  const auto expression = std::make_shared<text::Expression>(formula, names);
  std::vector<std::string> used = constants;
  std::erase_if(used, [&](const std::string& name) { return !expression->uses(name); });

  const auto bound = [=](const Cell& cell) -> SeedBound {
    std::vector<double> values = {cell.largest("gamma"), cell.epsilon, cell.K, cell.T};
    values.resize(names.size());
    for (std::size_t i = first_constant; i < names.size(); ++i) {
      if (!expression->uses(names[i])) continue;
      values[i] = i >= first_setting     ? cell.settings.number(names[i])
                  : names[i] == "Delta0" ? cell.mean(names[i])
                                         : cell.largest(names[i]);
    }
    return for_every_seed({{"custom", (*expression)(values)}});
  };
  const auto no_obstacle = [](const Cell&) { return std::string(); };
  return {"custom", metric + " <= " + formula, no_obstacle, used, no_obstacle, {{metric, bound}}};
}

}  // namespace perfsweep::rates
