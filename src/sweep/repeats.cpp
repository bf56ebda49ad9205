#include "sweep/repeats.hpp"

#include <map>
#include <string>

#include "spec/experiment_json.hpp"

namespace perfsweep::sweep {

Repeats::Repeats(const Experiment& experiment, std::vector<bool> missing)
    : runs_per_variant_(experiment.grid.runs() / experiment.grid.variants()),
      missing_(std::move(missing)) {
  if (experiment.rules.empty()) return;
  std::map<std::string, std::size_t> groups;
  for (std::size_t variant = 0; variant < experiment.grid.variants(); ++variant) {
    const auto [group, is_new] =
        groups.emplace(spec::variant_identity(experiment, variant), groups_.size());
    if (is_new) groups_.emplace_back();
    groups_[group->second].push_back(variant);
    group_of_variant_.push_back(group->second);
  }
  if (groups_.size() == group_of_variant_.size()) groups_.clear();
}

std::vector<std::size_t> Repeats::of(std::size_t run) const {
  if (!any()) return {run};
  std::vector<std::size_t> runs = groups_[group_of_variant_[run / runs_per_variant_]];
  for (std::size_t& variant : runs) variant = variant * runs_per_variant_ + run % runs_per_variant_;
  return runs;
}

std::vector<bool> Repeats::distinct() const {
  std::vector<bool> runs = missing_;
  for (std::size_t run = 0; any() && run < runs.size(); ++run) {
    if (!runs[run]) continue;
    for (const std::size_t repeat : of(run)) runs[repeat] = repeat == run;
  }
  return runs;
}

Results Repeats::with_copies(const Results& results) const {
  Results all = results;
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    const std::size_t size = results.records.size() / results.outcomes.size();
    for (const std::size_t repeat : of(results.outcomes[i].run)) {
      if (repeat == results.outcomes[i].run || !missing_[repeat]) continue;
      all.outcomes.push_back(results.outcomes[i]);
      all.outcomes.back().run = repeat;
      all.records.insert(all.records.end(), &results.records[i * size],
                         &results.records[i * size] + size);
    }
  }
  return all;
}

}  // namespace perfsweep::sweep
