#include "sweep/numpy_check.hpp"

#include <cmath>

#include "kernels/machine.hpp"
#include "kernels/simd.hpp"
#include "perfsweep/array.hpp"
#include "problems/vectors.hpp"
#include "program/evaluate.hpp"
#include "program/functions.hpp"

namespace perfsweep::sweep {
namespace {

using nlohmann::json;
using program::Numbers;
using Outputs = std::vector<Numbers>;

constexpr std::uint64_t checked_points = 8;

// Any oracle will do for a rule's check. The tracer's `evaluate` has the same one.
Numbers stand_in_oracle(program::Op op, const Numbers& theta, const Numbers& deployed) {
  Numbers slope(theta.size());
  double squares = 0;
  for (std::size_t i = 0; i < slope.size(); ++i) {
    slope[i] = std::sin(theta[i]) + deployed[i] / 2;
    squares += slope[i] * slope[i];
  }
  return op == program::Op::oracle_loss ? Numbers{squares} : slope;
}

Outputs run_in_machine(const program::Program& program, const std::vector<Numbers>& inputs,
                       std::uint64_t seed) {
  kernels::Machine machine(program, {kernels::available_targets().back()}, 1,
                           std::vector<kernels::Machine::InputKind>(inputs.size()), Purpose::check);
  std::vector<Array> arrays;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::ranges::copy(inputs[i], arrays.emplace_back(inputs[i].size(), BundleSize()).data());
    machine.bind(i, arrays.back().data());
  }
  machine.set_seeds({&seed, 1});
  machine.prepare();
  machine.run(0, [&](program::Op op, const double* theta, const double* deployed, double* answer) {
    const std::size_t size = inputs[0].size();
    std::ranges::copy(stand_in_oracle(op, {theta, theta + size}, {deployed, deployed + size}),
                      answer);
  });
  Outputs outputs;
  for (std::size_t i = 0; i < program.outputs.size(); ++i)
    outputs.emplace_back(machine.output(i), machine.output(i) + program.output_size(i));
  return outputs;
}

// The draws of the stream that the program uses, as uniform numbers.
Numbers uniforms_for(const program::Program& program, std::uint64_t seed) {
  Numbers uniforms(program::words_drawn(program) / 2);
  Random stream(seed, Purpose::check);
  for (double& uniform : uniforms) uniform = stream.uniform();
  return uniforms;
}

double largest_error(const Outputs& found, const json& expected) {
  if (found.size() != expected.size()) return infinity;
  double worst = 0;
  for (std::size_t output = 0; output < found.size(); ++output) {
    if (found[output].size() != expected[output].size()) return infinity;
    // An entry may be a small difference of terms that are about as large as the others, or as 1.
    double scale = 1e-3;
    for (const double value : found[output])
      scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
    for (std::size_t i = 0; i < found[output].size(); ++i) {
      const double a = found[output][i];
      const double b = program::number_from_json(expected[output][i]);
      if (a == b || (std::isnan(a) && std::isnan(b))) continue;
      worst = std::isfinite(a - b) ? std::max(worst, std::abs(a - b) / scale) : infinity;
    }
  }
  return worst;
}

/// Arguments like those that a run would give, near its start.
class Arguments {
 public:
  Arguments(const descent::Variant& variant, double epsilon, std::uint64_t point)
      : epsilon_(epsilon), point_(static_cast<double>(point)), random_(point, Purpose::check, 1) {
    theta_ = nearby(variant);
    deployed_ = nearby(variant);
    const Vector deployed = problems::to_vector(deployed_);
    const Rows& rows = variant.population();
    if (variant.classifier != nullptr)
      row_ = numbers(problems::sample_of(rows, random_.below(rows.size())));
    z_ = numbers(variant.classifier != nullptr
                     ? variant.classifier->respond({deployed, epsilon}, problems::to_vector(row_))
                     : variant.problem->sample({deployed, epsilon}, random_));
  }

  std::vector<Numbers> of(const std::string& name, const program::Functions& functions) const {
    if (name == "sample" || name == "measures") return {deployed_, {epsilon_}};
    if (name == "respond") return {deployed_, {epsilon_}, row_};
    if (name == "loss" || name == "score") return {theta_, z_};
    if (name == "risk") return {theta_, deployed_, {epsilon_}};
    if (name == "constants") return {{epsilon_}, {1 + point_}, {1 + point_}, {0.01}, theta_, {1}};
    if (name == "start")
      return functions.contains("step") ? std::vector<Numbers>{theta_} : std::vector<Numbers>();
    // A rule's state is the one that it has after as many steps as the point's number.
    Outputs state = program::evaluate(functions.at("start").program, {theta_});
    for (double n = 1;; ++n) {
      std::vector<Numbers> inputs = {theta_, deployed_, {0.01}, {n}};
      inputs.insert(inputs.end(), state.begin(), state.end());
      if (n > point_) return inputs;
      state = program::evaluate(functions.at("step").program, inputs, random_, stand_in_oracle);
      state.erase(state.begin());
    }
  }

 private:
  static Numbers numbers(const Vector& vector) { return {vector.begin(), vector.end()}; }

  Numbers nearby(const descent::Variant& variant) {
    Numbers theta =
        numbers(variant.start(0) + 0.3 * problems::normal_vector(variant.parameters, random_));
    variant.domain.project(theta);
    return theta;
  }

  double epsilon_, point_;
  Random random_;
  Numbers theta_, deployed_, row_, z_;
};

void check_class(spec::Tracer& tracer, const spec::Tracing& tracing, const TracedClass& traced,
                 const std::vector<Arguments>& points, std::vector<NumpyCheck>& checks) {
  const program::Functions functions = program::parse_functions(traced.program_for(tracing.key));
  json question = tracing.question("evaluate");
  for (const auto& [name, function] : functions) {
    for (std::uint64_t point = 0; point < points.size(); ++point) {
      question["calls"].push_back({{"function", name},
                                   {"inputs", points[point].of(name, functions)},
                                   {"uniforms", uniforms_for(function.program, point)}});
    }
  }
  const json results = tracer.ask(question).at("results");
  std::size_t call = 0;
  for (const auto& [name, function] : functions) {
    double error = 0;
    for (std::uint64_t point = 0; point < points.size(); ++point, ++call) {
      const std::vector<Numbers> inputs = points[point].of(name, functions);
      error = std::max(
          {error,
           largest_error(program::evaluate(function.program, inputs, {point, Purpose::check},
                                           stand_in_oracle),
                         results.at(call)),
           largest_error(run_in_machine(function.program, inputs, point), results.at(call))});
    }
    checks.push_back({tracing.place.name + "." + name, error});
  }
}

}  // namespace

std::vector<NumpyCheck> check_against_numpy(std::optional<spec::Tracer>& tracer,
                                            const spec::Spec& spec, const descent::Variant& variant,
                                            double epsilon) {
  const Experiment& experiment = spec.experiment;
  const auto rule_class = spec.inputs.python_rules.find(variant.method.rule);
  const bool has_python_rule = rule_class != spec.inputs.python_rules.end();
  if (!experiment.traced && !has_python_rule) return {};
  if (!tracer) tracer.emplace();
  std::vector<Arguments> points;
  for (std::uint64_t point = 0; point < checked_points; ++point)
    points.emplace_back(variant, epsilon, point);

  std::vector<NumpyCheck> checks;
  if (experiment.traced) {
    const std::size_t features = variant.population().features();
    check_class(*tracer,
                spec::tracing_of(*spec.inputs.python_problem, *experiment.plugin_keys,
                                 variant.settings, features),
                *experiment.traced, points, checks);
  }
  if (has_python_rule) {
    const RuleRecord& rule = experiment.rules.at(variant.method.rule);
    check_class(
        *tracer,
        spec::tracing_of(rule_class->second, rule.keys, variant.settings, variant.parameters),
        *rule.traced, points, checks);
  }
  return checks;
}

}  // namespace perfsweep::sweep
