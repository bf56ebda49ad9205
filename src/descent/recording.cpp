#include "descent/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/checkpoints.hpp"
#include "problems/vectors.hpp"
#include "text/names.hpp"

namespace perfsweep::descent {
namespace {

using enum Variable::Shape;

constexpr double diverged_norm = 1e100;

double distance_between(std::span<const double> a, std::span<const double> b) {
  if (a.size() != b.size()) throw std::length_error("a point's length is not that of θ");
  double squares = 0;
  for (std::size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(squares);
}

}  // namespace

Course::Course(const Variant& variant, std::int64_t K, std::int64_t T)
    : K(K),
      T(T),
      schedule(variant, K, T),
      times(checkpoint_times(T, variant.settings.whole("checkpoints"))),
      weights(time_average_weights(times)) {}

Recorder::Recorder(const Variant& variant) : variant_(variant) {
  layout_.checkpoints = variant.settings.whole("checkpoints");
  layout_.parameters = variant.parameters;
  const Vector start = variant.start(0);
  add_traces();
  add_summaries(start);
}

Recorder::Slot Recorder::add(const std::string& name, Variable::Shape shape,
                             const std::string& meaning) {
  if (!text::is_identifier(name) || layout_.find(name) != nullptr) {
    throw BadSetting("kind", fmt::format("a measure cannot be called \"{}\": the name is taken, or "
                                         "not an identifier",
                                         name));
  }
  layout_.variables.push_back({name, shape, meaning});
  return layout_.offset(name);
}

void Recorder::add_traces() {
  sps_ = add("sps", trace, "SPS measure");
  risk_ = add("risk", trace, "performative risk");
  if (variant_.classifier != nullptr) {
    accuracy_ = add("accuracy", trace, "accuracy on shifted training data");
    test_accuracy_ = add("test_accuracy", trace, "accuracy on shifted test data");
  }
  if (variant_.has_own_rows()) {
    own_risks_ = add("empirical_risk", trace, "risk on the seed's own rows");
    add("population_risk", trace, "risk on the population");
    add("generalisation_gap", trace, "population risk less empirical risk");
  }
  if (variant_.twin) twin_distance_ = add("twin_distance", trace, "distance to the twin run");
  if (variant_.model->stable_point(0)) {
    distance_ = add("distance", trace, "squared distance to the stable point");
  }
  own_measures_ = layout_.record_size();
  for (const std::string& name : variant_.model->measure_names()) {
    add(name, trace, name);
    ++own_measure_count_;
  }
}

void Recorder::add_summaries(const Vector& start) {
  sps_mean_ = add("sps_mean", scalar, "time average of the SPS measure");
  gamma_ = add("gamma", scalar, "first step size");
  theta_ = add("theta", parameter, "last iterate");
  if (variant_.domain.constrained())
    theta_average_ = add("theta_average", parameter, "mean iterate");
  if (variant_.classifier != nullptr) {
    data_facts_ = add("majority_rate", scalar, "share of the larger class in the training data");
    add("test_majority_rate", scalar, "share of the larger class in the test data");
    add("training_rows", scalar, "number of training rows");
    const Rows& test = variant_.data->test;
    data_fact_values_ = {data::majority_rate(variant_.population()),
                         test.empty() ? not_a_number : data::majority_rate(test),
                         static_cast<double>(variant_.training_rows)};
  }
  if (variant_.model->constants({0, 1, variant_.batch, 0, start, 0})) {
    constants_ = layout_.record_size();
    for (const char* name : {"L", "L_tilde", "sigma0", "sigma1", "G", "Delta0", "G_max",
                             "lipschitz", "convex", "R", "proved"}) {
      add(name, scalar, fmt::format("constant {} of the claims", name));
    }
  }
  if (!variant_.domain.constrained() && !variant_.has_own_rows()) return;
  // Whether the problem knows its optimum shows as well on one row as on all.
  const std::vector<std::uint32_t> first_row(variant_.classifier != nullptr ? 1 : 0);
  if (!variant_.optimum(variant_.population().select(first_row), {start, 0}, [] {})) return;
  optimum_ = add("optimal_risk", scalar, "smallest risk on the distribution that the run induces");
  add("optimum_gap", scalar, "by how much optimal_risk may be too high");
  add("B", scalar, "distance from the start to the optimum");
  if (variant_.domain.constrained()) {
    excess_risk_ = add("excess_risk", scalar, "risk of the mean iterate less optimal_risk");
  }
  if (variant_.has_own_rows()) {
    population_optimum_ = add("optimal_population_risk", scalar, "smallest population risk");
  }
}

void Recorder::measure(std::span<RunState> runs, const Course& course, std::size_t checkpoint,
                       const RowSource& source, int threads) const {
  std::vector<kernels::Probe> probes;
  probes.reserve(runs.size());
  for (RunState& run : runs) {
    // A measure that is estimated takes fresh samples at each checkpoint.
    const std::uint64_t stream = run.seed + course.times[checkpoint] * 0x9e3779b97f4a7c15ULL;
    probes.push_back({stream, run.epsilon, run[RunState::theta]});
  }
  const std::size_t points = layout_.checkpoints;
  const std::size_t repeats = course.times[checkpoint] == course.T ? points - checkpoint : 1;
  const auto put = [&](RunState& run, Slot slot, double value) {
    std::fill_n(run.record() + slot + checkpoint, repeats, value);
    if (!std::isfinite(value)) run.status = Status::diverged;
  };
  const auto put_all = [&](Slot slot, double kernels::Probe::*measure) {
    for (std::size_t i = 0; i < runs.size(); ++i) put(runs[i], slot, probes[i].*measure);
  };
  const auto evaluate = [&](const Rows& rows) {
    variant_.kernel->evaluate(rows, kernels::Kernel::Measure::risk_and_accuracy, probes, threads);
  };

  variant_.kernel->evaluate(source.objective(), kernels::Kernel::Measure::everything, probes,
                            threads);
  put_all(sps_, &kernels::Probe::sps);
  put_all(risk_, &kernels::Probe::risk);
  if (accuracy_ != absent) put_all(accuracy_, &kernels::Probe::accuracy);
  if (own_risks_ != absent) {
    const bool single_pass = variant_.sampling == Sampling::single_pass;
    put_all(own_risks_ + (single_pass ? points : 0), &kernels::Probe::risk);
    evaluate(single_pass ? source.own() : variant_.population());
    put_all(own_risks_ + (single_pass ? 0 : points), &kernels::Probe::risk);
  }
  if (!variant_.data->test.empty()) {
    evaluate(variant_.data->test);
    put_all(test_accuracy_, &kernels::Probe::accuracy);
  }

  for (RunState& run : runs) {
    const Vector theta = problems::to_vector(run[RunState::theta]);
    const double norm = theta.norm();
    if (norm <= diverged_norm) {
      run.largest_norm() = std::max(run.largest_norm(), norm);
    } else {
      run.status = Status::diverged;
    }
    if (own_risks_ != absent) {
      const double* empirical = run.record() + own_risks_ + checkpoint;
      put(run, own_risks_ + 2 * points, empirical[points] - empirical[0]);
    }
    if (twin_distance_ != absent) {
      put(run, twin_distance_, distance_between(run[RunState::theta], run[RunState::twin_theta]));
    }
    if (distance_ != absent) {
      if (auto stable = variant_.model->stable_point(run.epsilon)) {
        put(run, distance_,
            std::pow(distance_between(run[RunState::theta], problems::span_of(*stable)), 2));
      }
    }
    if (own_measure_count_ > 0 && run.status != Status::diverged) {
      const std::vector<double> values = variant_.model->measures({theta, run.epsilon});
      if (values.size() != own_measure_count_) {
        throw std::length_error("measures() and measure_names() differ in length");
      }
      for (std::size_t i = 0; i < values.size(); ++i)
        put(run, own_measures_ + i * points, values[i]);
    }
    if (run.status == Status::diverged) {
      for (Slot slot = 0; slot < sps_mean_; slot += points) put(run, slot, not_a_number);
    }
  }
}

void Recorder::conclude(RunState& run, const Course& course, const RowSource& source, int threads,
                        const Interruption& interruption) const {
  double* record = run.record();
  record[gamma_] = course.schedule.first();
  if (data_facts_ != absent) std::ranges::copy(data_fact_values_, record + data_facts_);
  if (constants_ == absent && run.status == Status::diverged) return;
  const Vector start = variant_.start(run.seed);
  if (constants_ != absent) record_constants(run, course, start);
  if (run.status == Status::diverged) return;

  record[sps_mean_] =
      time_average(course.times, course.weights, {record + sps_, layout_.checkpoints});
  std::ranges::copy(run[RunState::theta], record + theta_);
  if (theta_average_ != absent) {
    const auto steps = static_cast<double>(course.K * course.T);
    std::ranges::transform(run[RunState::theta_sum], record + theta_average_,
                           [steps](double sum) { return sum / steps; });
  }
  if (optimum_ != absent) record_optimum(run, start, source, threads, interruption);
  run.status = Status::done;
}

void Recorder::record_constants(RunState& run, const Course& course, const Vector& start) const {
  const Domain& domain = variant_.domain;
  const double radius = domain.constrained() ? domain.radius : run.largest_norm();
  const auto c = variant_.model->constants(
      {run.epsilon, radius, variant_.batch, course.schedule.first(), start, run.record()[risk_]});
  if (!c) return;
  const std::initializer_list<double> values = {c->L,
                                                c->L_tilde,
                                                c->sigma0,
                                                c->sigma1,
                                                c->G,
                                                c->Delta0,
                                                c->G_max,
                                                c->lipschitz,
                                                c->convex ? 1.0 : 0.0,
                                                radius,
                                                c->global || domain.constrained() ? 1.0 : 0.0};
  std::ranges::copy(values, run.record() + constants_);
}

void Recorder::record_optimum(RunState& run, const Vector& start, const RowSource& source,
                              int threads, const Interruption& interruption) const {
  double* record = run.record();
  const std::span<const double> output(
      record + (theta_average_ != absent ? theta_average_ : theta_), run.parameters);
  const Vector theta = problems::to_vector(output);
  const Deployment deployed{theta, run.epsilon};
  const auto optimum = variant_.optimum(source.objective(), deployed, interruption);
  if (!optimum) return;
  record[optimum_] = optimum->risk;
  record[optimum_ + 1] = optimum->gap;
  record[optimum_ + 2] = (start - optimum->theta).norm();
  if (excess_risk_ != absent) {
    kernels::Probe probe{run.seed, run.epsilon, output};
    variant_.kernel->evaluate(source.objective(), kernels::Kernel::Measure::risk_and_accuracy,
                              {&probe, 1}, threads);
    record[excess_risk_] = probe.risk - optimum->risk;
  }
  // Under a shift the population would have to be solved for every run.
  if (population_optimum_ != absent && run.epsilon == 0) {
    const auto best = variant_.optimum(variant_.population(), deployed, interruption);
    if (best) record[population_optimum_] = best->risk;
  }
}

}  // namespace perfsweep::descent
