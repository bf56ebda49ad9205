#pragma once

#include <map>
#include <vector>

#include "descent/engine.hpp"
#include "planner/planner.hpp"

namespace perfsweep::sweep {

/// The runs that `decide` may add for a spec: those of its curves, at any T that its `where` keeps
/// and its problem allows. The file may have further curves.
class SpecScope {
 public:
  /// `engine` is the spec's own. All three must outlive this.
  SpecScope(const spec::Spec& spec, descent::Engine& engine, const Experiment& file);

  planner::Scope for_planner();
  /// The spec with the plan's runs in place of its own.
  spec::Spec spec_of(const planner::Plan& plan) const;

 private:
  bool has_T(const Place& curve, std::int64_t T);
  const std::vector<bool>& curves_kept_at(std::int64_t T);

  const spec::Spec& spec_;
  descent::Engine& engine_;
  const Experiment& file_;
  /// The spec's place of each of its curves, by the curve's number in the file.
  std::map<std::size_t, Place> curves_;
  std::map<std::int64_t, std::vector<bool>> kept_;
};

}  // namespace perfsweep::sweep
