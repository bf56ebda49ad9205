#include "spec/where.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "perfsweep/error.hpp"
#include "text/expression.hpp"

namespace perfsweep {
namespace {

std::optional<double> as_number(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* number = std::get_if<double>(&value)) return *number;
  return {};
}

}  // namespace

std::vector<bool> runs_where(const std::string& condition, const Experiment& experiment) {
  const Grid& grid = experiment.grid;
  std::vector<std::string> names = {"epsilon", "K", "T", "seed"};
  const std::size_t core_axes = names.size();
  const Settings first = experiment.settings(0);
  for (const auto& [name, value] : first.all()) {
    if (as_number(value)) names.push_back(name);
  }
  Expression holds(condition, names);

  std::vector<bool> kept(grid.runs());
  std::vector<double> values(names.size());
  const bool per_seed = holds.uses("seed");
  const std::size_t runs_per_variant = kept.size() / grid.variants();
  for (std::size_t run = 0; run < kept.size(); ++run) {
    if (!per_seed && run % grid.seeds.size() != 0) {
      kept[run] = kept[run - 1];
      continue;
    }
    const Place at = grid.place_of(run);
    if (run % runs_per_variant == 0) {
      const Settings settings = experiment.settings(at.variant);
      for (std::size_t i = core_axes; i < names.size(); ++i) {
        values[i] = as_number(settings.value(names[i])).value_or(not_a_number);
      }
    }
    values[0] = grid.epsilon[at.epsilon];
    values[1] = static_cast<double>(grid.K[at.K]);
    values[2] = static_cast<double>(grid.T[at.T]);
    values[3] = static_cast<double>(grid.seeds[at.seed]);
    kept[run] = std::abs(holds(values)) > 0;
  }
  if (std::find(kept.begin(), kept.end(), true) == kept.end()) {
    throw BadInput("where = \"" + condition + "\" keeps no run");
  }
  return kept;
}

}  // namespace perfsweep
