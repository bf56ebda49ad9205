#include "sweep/spec_scope.hpp"

#include "descent/checks.hpp"
#include "spec/extension.hpp"
#include "spec/where.hpp"

namespace perfsweep::sweep {
namespace {

std::size_t curve_number_in(const Grid& grid, const Place& place) {
  return (place.variant * grid.epsilon.size() + place.epsilon) * grid.K.size() + place.K;
}

}  // namespace

SpecScope::SpecScope(const spec::Spec& spec, descent::Engine& engine, const Experiment& file)
    : spec_(spec), engine_(engine), file_(file) {
  const spec::RunMap to_file(spec.experiment, file);
  for (std::size_t run = 0; run < spec.wanted.size(); ++run) {
    if (!spec.wanted[run]) continue;
    curves_.try_emplace(curve_number_in(file.grid, file.grid.place_of(to_file(run))),
                        spec.experiment.grid.place_of(run));
  }
}

planner::Scope SpecScope::for_planner() {
  return {
      [this](const Place& curve) { return curves_.contains(curve_number_in(file_.grid, curve)); },
      [this](const Place& curve, std::int64_t T) { return has_T(curve, T); }};
}

bool SpecScope::has_T(const Place& curve, std::int64_t T) {
  const Place own = curves_.at(curve_number_in(file_.grid, curve));
  const Grid& grid = spec_.experiment.grid;
  try {
    descent::check_cell(*engine_.variant(own.variant), grid.epsilon[own.epsilon], grid.K[own.K], T);
    return spec_.where.empty() || curves_kept_at(T)[curve_number_in(grid, own)];
  } catch (const BadInput&) {
    return false;  // The run is too long, or `where` keeps no curve at this T.
  }
}

// The condition is taken at the spec's first seed, since all T of a curve get the same seeds.
const std::vector<bool>& SpecScope::curves_kept_at(std::int64_t T) {
  if (!kept_.contains(T)) {
    Experiment at_T = spec_.experiment;
    at_T.grid.T = {T};
    at_T.grid.seeds.resize(1);
    kept_[T] = spec::runs_where(spec_.where, at_T);
  }
  return kept_.at(T);
}

spec::Spec SpecScope::spec_of(const planner::Plan& plan) const {
  spec::Spec extended = spec_;
  extended.experiment.grid.T = plan.grid.T;
  extended.experiment.grid.seeds = plan.grid.seeds;
  Experiment whole = file_;
  whole.grid = plan.grid;
  const spec::RunMap to_whole(extended.experiment, whole);
  extended.wanted.resize(extended.experiment.grid.runs());
  for (std::size_t run = 0; run < extended.wanted.size(); ++run) {
    extended.wanted[run] = plan.runs[to_whole(run)];
  }
  return extended;
}

}  // namespace perfsweep::sweep
