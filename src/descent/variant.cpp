#include "descent/variant.hpp"

#include <fmt/format.h>

#include <cmath>

#include "descent/reference_kernel.hpp"
#include "descent/schedule.hpp"
#include "kernels/simd.hpp"
#include "problems/vectors.hpp"

namespace perfsweep::descent {
namespace {

constexpr double most_samples = 1e15;

Sampling sampling_of(const Settings& settings) {
  if (!settings.has("sampling") || settings.word("sampling") == "shared") return Sampling::shared;
  return settings.word("sampling") == "single-pass" ? Sampling::single_pass
                                                    : Sampling::multiple_passes;
}

Domain domain_of(const Settings& settings, const Model& model) {
  using enum Domain::Geometry;
  const std::string& geometry = settings.word("geometry");
  const double radius = settings.number("radius");
  if (geometry == "euclidean" && !model.lives_on_simplex()) {
    return {std::isinf(radius) ? unconstrained : ball, radius};
  }
  if (std::isfinite(radius)) {
    throw BadSetting("radius", "radius asks for a ball, but θ is kept on the simplex here");
  }
  return {geometry == "entropy" ? entropy : simplex, 1};
}

std::size_t training_rows_of(const Settings& settings, const data::DataSet& data) {
  const bool chosen = settings.has("file") && settings.whole("rows") > 0;
  return chosen ? settings.whole("rows") : data.train.size();
}

}  // namespace

Variant::Variant(Settings values, const ProblemKind& kind,
                 std::shared_ptr<const data::DataSet> data_set, Target best_target)
    : settings(std::move(values)),
      data(std::move(data_set)),
      sampling(kind.uses_data ? sampling_of(settings) : Sampling::shared),
      model(kind.make({settings, population(), data->moving})),
      classifier(dynamic_cast<const Classifier*>(model.get())),
      problem(dynamic_cast<const Problem*>(model.get())),
      parameters(model->parameters()),
      domain(domain_of(settings, *model)),
      batch(settings.number("batch")),
      twin(settings.flag("twin")),
      training_rows(kind.uses_data ? training_rows_of(settings, *data) : 0),
      target(best_target) {
  check_start();
  check_sampling();
  if (target != Target::reference)
    kernel = kernels::make_simd_kernel(target, settings, data->moving, domain);
  if (!kernel) {
    target = Target::reference;
    kernel = make_reference_kernel(*model, batch, domain);
  }
}

void Variant::check_start() const {
  if (parameters < 1) throw BadSetting("kind", "the problem has no parameters");
  const Vector init = problems::to_vector(settings.numbers("init"));
  if (init.size() == 0) return;
  if (init.size() != parameters) {
    throw BadSetting("init",
                     fmt::format("init has {} entries, but θ has {}", init.size(), parameters));
  }
  constexpr double slack = 1e-9;
  if (domain.on_simplex() && (init.minCoeff() < 0 || std::abs(init.sum() - 1) > slack)) {
    throw BadSetting("init",
                     fmt::format("init is off the simplex: its entries add to {:.10g} and the "
                                 "smallest is {}",
                                 init.sum(), init.minCoeff()));
  }
  if (domain.geometry == Domain::Geometry::entropy && init.minCoeff() == 0) {
    throw BadSetting("init", "init has a 0, which entropy steps can never leave");
  }
  if (init.norm() > domain.radius * (1 + slack)) {
    throw BadSetting("init", fmt::format("init has norm {:.10g}, outside the ball of radius {}",
                                         init.norm(), domain.radius));
  }
}

void Variant::check_sampling() const {
  if (twin && sampling != Sampling::multiple_passes) {
    throw BadSetting("twin",
                     "twin needs a problem with data, and sampling = \"multiple-passes\" "
                     "under [data], so that each seed has rows of its own");
  }
  if (std::isfinite(batch)) return;
  if (sampling == Sampling::single_pass) {
    throw BadSetting("batch",
                     "batch = \"full\" uses every row in each step, which is no single pass");
  }
  const Vector theta = start(0);
  if (problem != nullptr && !problem->expectation(theta, {theta, 0})) {
    throw BadSetting("batch",
                     "batch = \"full\" needs an exact expectation, which this problem lacks");
  }
}

void Variant::check(double epsilon, std::int64_t K, std::int64_t T) const {
  model->check(epsilon);
  const double samples =
      static_cast<double>(K) * static_cast<double>(T) * (std::isinf(batch) ? 1 : batch);
  if (samples > most_samples) {
    throw BadSetting(
        "T", fmt::format("K × T × batch is {:g}; the limit is {:g}", samples, most_samples));
  }
  const auto rows = static_cast<double>(data->train.size());
  if (sampling == Sampling::single_pass && data->population.empty() && samples > rows) {
    throw BadSetting("T", fmt::format("a single pass with K × T × batch = {} is longer than the "
                                      "file's {} training rows",
                                      to_text(samples), to_text(rows)));
  }
  [[maybe_unused]] const Schedule possible(*this, K, T);
}

Vector Variant::start(std::uint64_t seed) const {
  const std::vector<double>& init = settings.numbers("init");
  if (!init.empty()) return problems::to_vector(init);
  if (domain.geometry == Domain::Geometry::entropy) {
    return Vector::Constant(parameters, 1.0 / static_cast<double>(parameters));
  }
  Random random(seed, Purpose::start);
  Vector theta = model->start(random);
  if (theta.size() != parameters) {
    throw std::length_error(
        fmt::format("the start has {} entries, but θ has {}", theta.size(), parameters));
  }
  domain.project(problems::span_of(theta));
  return theta;
}

std::optional<Optimum> Variant::optimum(const Rows& rows, const Deployment& deployed,
                                        const Interruption& interruption) const {
  if (problem != nullptr) return problem->optimum(deployed, domain);
  const auto solve = [&] {
    Rows responded(rows.size(), rows.features());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Vector z = classifier->respond(deployed, problems::sample_of(rows, row));
      std::copy_n(z.begin(), rows.features(), responded.x(row).begin());
      responded.y(row) = z[z.size() - 1];
    }
    return classifier->optimum(responded, domain, interruption);
  };
  if (deployed.epsilon != 0 || &rows != &population()) return solve();
  const std::lock_guard lock(solving_);
  if (!population_optimum_) population_optimum_ = solve();
  return population_optimum_;
}

RunCost Variant::cost() const {
  const auto size = static_cast<double>(parameters);
  const double per_sample = target == Target::reference ? 80 + 3 * size : 1 + 0.25 * size;
  const auto own = static_cast<double>(training_rows);
  const auto measured =
      own + static_cast<double>(data->test.size() + (has_own_rows() ? population().size() : 0));
  const double samples = std::isinf(batch) ? std::max(own, 1.0) : batch;
  return {.per_step = per_sample * samples * (twin ? 2 : 1),
          .per_checkpoint = per_sample * std::max(measured, 1.0),
          .checkpoints = static_cast<std::size_t>(settings.whole("checkpoints")),
          .width = kernel->width()};
}

}  // namespace perfsweep::descent
