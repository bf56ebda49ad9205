#pragma once

#include <map>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "planner/planner.hpp"
#include "rates/planted_curves.hpp"
#include "rates/planted_sweep.hpp"

namespace perfsweep::planner {

using Law = std::function<double(double T)>;

/// The rounds of `decide` without any runs. Curve i has ε = i, and its `loss` is law i times noise.
class PlantedRounds {
 public:
  PlantedRounds(std::vector<Law> laws, rates::Noise noise, const std::vector<std::int64_t>& T,
                std::size_t seeds, Question question = {"loss"}, std::uint64_t trial = 0)
      : laws_(std::move(laws)),
        noise_(std::move(noise)),
        trial_(trial),
        rounds_{std::move(question), {Round()}} {
    for (std::size_t curve = 0; curve < laws_.size(); ++curve) {
      for (const std::int64_t each : T) {
        while (seeds_at(curve, each) < seeds) draw(curve, each);
      }
    }
    look();
  }

  Plan plan(const Scope& scope = {}) const {
    return plan_round(*sweep, rounds_.question, rates, claims, scope);
  }

  /// Plays rounds until no runs are wanted, and gives the last plan.
  Plan finish() {
    for (;;) {
      Plan next = plan();
      if (next.round.runs == 0) return next;
      for (std::size_t run = 0; run < next.runs.size(); ++run) {
        const Place at = next.grid.place_of(run);
        if (next.runs[run]) draw(at.epsilon, next.grid.T[at.T]);
      }
      rounds_.all.push_back(next.round);
      look();
    }
  }

  std::size_t seeds_at(std::size_t curve, std::int64_t T) const {
    const auto cell = cells_.find({curve, T});
    return cell == cells_.end() ? 0 : cell->second.size();
  }

  std::unique_ptr<rates::PlantedSweep> sweep;
  std::vector<rates::Rate> rates;
  std::vector<rates::Claim> claims;

 private:
  // A value depends on its trial, curve, T and seed alone, as a real run's does.
  void draw(std::size_t curve, std::int64_t T) {
    std::vector<double>& values = cells_[{curve, T}];
    const std::uint64_t key = (trial_ << 40U) + (curve << 32U) + values.size();
    Random shared(key, Purpose::check), own(key, Purpose::check, T);
    values.push_back(laws_[curve](static_cast<double>(T)) * noise_.shared(shared) *
                     noise_.own(own));
  }

  void look() {
    std::set<std::int64_t> T;
    std::size_t seeds = 0;
    for (const auto& [cell, values] : cells_) {
      T.insert(cell.second);
      seeds = std::max(seeds, values.size());
    }
    std::vector<double> epsilon(laws_.size());
    std::iota(epsilon.begin(), epsilon.end(), 0);
    sweep = std::make_unique<rates::PlantedSweep>(epsilon, std::vector<std::int64_t>{1},
                                                  std::vector(T.begin(), T.end()), seeds);
    const auto value_of = [this](const rates::PlantedRun& run) {
      const auto cell =
          cells_.find({static_cast<std::size_t>(run.epsilon), static_cast<std::int64_t>(run.T)});
      return cell != cells_.end() && run.seed < cell->second.size() ? cell->second[run.seed]
                                                                    : not_a_number;
    };
    sweep->mark(Status::not_requested, [&](const auto& run) { return std::isnan(value_of(run)); });
    sweep->plant("loss", value_of);
    sweep->set_rounds(rounds_);
    rates = rates::fit_rates(*sweep, {"loss"});
    if (const auto& bound = rounds_.question.bound) {
      claims = {rates::check_theorem(*sweep, rates::custom_theorem(*sweep, *bound, "loss"))};
    }
  }

  std::vector<Law> laws_;
  rates::Noise noise_;
  std::uint64_t trial_;
  Rounds rounds_;
  std::map<std::pair<std::size_t, std::int64_t>, std::vector<double>> cells_;
};

}  // namespace perfsweep::planner
