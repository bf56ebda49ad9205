#include "descent/record_layout.hpp"

#include <fmt/format.h>

#include "text/names.hpp"

namespace perfsweep::descent {

RecordLayout::RecordLayout(const Variant& variant, const Landmarks& landmarks) : variant_(variant) {
  using enum Recorded;
  offsets_.fill(absent);
  layout_.checkpoints = variant.method.checkpoints;
  layout_.parameters = variant.parameters;

  add({sps, risk});
  if (variant.classifier != nullptr) add({accuracy, test_accuracy});
  if (variant.method.has_own_rows()) add({empirical_risk, population_risk, generalisation_gap});
  if (variant.method.twin) add({twin_distance});
  if (variant.model->stable_point(0)) add({distance});
  for (const std::string& name : variant.model->measure_names()) {
    measure_offsets_.push_back(add({name, Variable::Shape::trace, name}));
  }
  add_summaries(landmarks);
  original_variables_ = layout_.variables.size();

  add_later({move});
  if (!has(distance) && landmarks.may_have_stable_point()) add_later({distance});
  if (variant.model->performative_optimum(0)) add_later({distance_to_optimum});
  for (const Variable& variable : layout_.variables) {
    if (variable.shape == Variable::Shape::trace)
      measured_traces_.push_back(layout_.offset(variable.name));
  }
  add_later({steps, samples});
  if (variant.method.trajectory) add_later({trajectory});
  if (has(L)) add_later({strong_convexity, joint_smoothness});
  if (variant.target != Target::reference) add_later({arithmetic});
  if (variant.is_single()) add_later({stall_gradient});
}

void RecordLayout::add_summaries(const Landmarks& landmarks) {
  using enum Recorded;
  const Vector start = variant_.start(0);
  const bool constrained = variant_.domain.constrained();
  add({sps_mean, gamma, theta});
  if (constrained) add({theta_average});
  if (variant_.classifier != nullptr) add({majority_rate, test_majority_rate, training_rows});
  if (variant_.model->constants({0, 1, variant_.method.batch, 0, start, 0})) {
    add({L, L_tilde, sigma0, sigma1, G, Delta0, G_max, lipschitz, convex, R, proved});
  }

  if (!constrained && !variant_.method.has_own_rows()) return;
  // Whether the problem knows its optimum shows as well on one row as on all.
  const std::vector<std::uint32_t> first_row(variant_.classifier != nullptr ? 1 : 0);
  if (!landmarks.optimum(variant_.population().select(first_row), {start, 0}, [] {})) return;
  add({optimal_risk, optimum_gap, B});
  if (constrained) add({excess_risk});
  if (variant_.method.has_own_rows()) add({optimal_population_risk});
}

Layout RecordLayout::stored() const {
  const Demands& demands = variant_.demands;
  const bool plain_counts =
      variant_.method.growth == 0 && demands.batches == 1 && demands.expectation_every == 0;
  Layout layout = layout_;
  for (const Recorded count : {Recorded::steps, Recorded::samples}) {
    if (!plain_counts || !has(count)) continue;
    std::erase_if(layout.variables,
                  [count](const Variable& variable) { return variable.name == name_of(count); });
  }
  return layout;
}

std::size_t RecordLayout::add(const Variable& variable) {
  if (!text::is_identifier(variable.name) || layout_.find(variable.name) != nullptr) {
    throw BadSetting(
        "kind",
        fmt::format("a measure cannot be called \"{}\": the name is taken, or not an identifier",
                    variable.name));
  }
  layout_.variables.push_back(variable);
  return layout_.offset(variable.name);
}

void RecordLayout::add(std::initializer_list<Recorded> variables) {
  for (const Recorded variable : variables) {
    const VariableDefinition& definition = definition_of(variable);
    offsets_.at(static_cast<std::size_t>(variable)) =
        add({definition.name, definition.shape, definition.meaning});
  }
}

void RecordLayout::add_later(std::initializer_list<Recorded> variables) {
  for (const Recorded variable : variables) {
    const bool is_key =
        variable != Recorded::trajectory && variant_.settings.has(name_of(variable));
    if (!is_key && layout_.find(name_of(variable)) == nullptr) add({variable});
  }
}

}  // namespace perfsweep::descent
