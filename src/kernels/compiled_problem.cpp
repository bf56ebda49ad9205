#include "kernels/compiled_problem.hpp"

#include <algorithm>

#include "kernels/machine.hpp"
#include "program/gradient.hpp"

namespace perfsweep::kernels {
namespace {

program::Program sgd_step_of(const program::Program& gradient) {
  using enum CompiledProblem::Input;
  program::Builder builder({gradient.inputs[theta], gradient.inputs[deployed], 1, 1});
  const program::Term slope = builder.call(
      gradient, {builder.input(theta), builder.input(deployed), builder.input(epsilon)})[0];
  return builder.finish({builder.input(theta) - builder.input(gamma) * slope});
}

}  // namespace

CompiledProblem::CompiledProblem(Arithmetic arithmetic, const program::Formulas& formulas)
    : arithmetic(arithmetic),
      parameters(formulas.loss.inputs.at(0)),
      on_rows(formulas.score.has_value()) {
  using program::Term;
  std::vector<std::uint32_t> sizes = formulas.sample.inputs;
  sizes.insert(sizes.begin(), parameters);
  program::Builder builder(sizes);
  std::vector<Term> inputs;
  for (std::uint32_t i = 0; i < sizes.size(); ++i) inputs.push_back(builder.input(i));

  const Term z = builder.call(formulas.sample, {inputs.begin() + 1, inputs.end()}).at(0);
  const Term value = builder.call(formulas.loss, {inputs[theta], z}).at(0);
  const Term slope = program::gradient(value, inputs[theta]);
  Term correct = builder.constant(0);
  if (on_rows) {
    const Term score = builder.call(*formulas.score, {inputs[theta], z}).at(0);
    correct =
        builder.apply(program::Op::equal, {0 < score, 0 < inputs[row][inputs[row].size() - 1]});
  }
  gradient = builder.finish({slope});
  loss = builder.finish({value});
  everything = builder.finish({slope, value, correct});
  if (!on_rows) sgd_step = sgd_step_of(gradient);
  if (formulas.risk) {
    const Term risk =
        builder.call(*formulas.risk, {inputs[theta], inputs[deployed], inputs[epsilon]}).at(0);
    expectation = builder.finish({program::gradient(risk, inputs[theta]), risk});
  }

  // More lanes share the cost of starting each instruction, until the arrays outgrow the nearest
  // cache. A program that is far too large for that fills the vectors with one run's elements.
  const std::size_t footprint = Machine::footprint(gradient, arithmetic);
  const std::size_t fitting = (48 << 10) / arithmetic.number_size() / footprint;
  lanes = footprint > 20'000
              ? 1
              : std::clamp<std::size_t>(fitting / most_lanes * most_lanes, most_lanes, 256);
}

}  // namespace perfsweep::kernels
