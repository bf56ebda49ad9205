#include "descent/reference_kernel.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "descent/geometry.hpp"

namespace perfsweep::descent {
namespace {

// Where a problem has no exact expectation, each measure takes two batches of this size.
constexpr std::size_t estimate_batch = 2048;

// The mean of term(0), …, term(count − 1). Terms are added in fixed chunks and the chunks in order,
// so the number of threads changes no bit.
template <class Term>
Vector mean_of(std::size_t count, int threads, const Term& term) {
  if (count == 1) return term(0);
  constexpr std::size_t smallest_chunk = 256;
  constexpr std::size_t most_chunks = 64;
  const std::size_t chunks = std::clamp<std::size_t>(count / smallest_chunk, 1, most_chunks);
  const auto chunk_sum = [&](std::size_t chunk) {
    const std::size_t first = count * chunk / chunks;
    Vector sum = term(first);
    for (std::size_t i = first + 1; i < count * (chunk + 1) / chunks; ++i) sum += term(i);
    return sum;
  };
  if (chunks == 1) return chunk_sum(0) / static_cast<double>(count);

  std::vector<Vector> sums(chunks);
  std::vector<std::exception_ptr> errors(chunks);  // an exception may not leave an OpenMP region
#pragma omp parallel for num_threads(threads) if (chunks >= 8) schedule(static)
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    try {
      sums[chunk] = chunk_sum(chunk);
    } catch (...) {
      errors[chunk] = std::current_exception();
    }
  }
  for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
    if (errors[chunk]) std::rethrow_exception(errors[chunk]);
    if (chunk > 0) sums[0] += sums[chunk];
  }
  return sums[0] / static_cast<double>(count);
}

class ReferenceKernel : public kernels::Kernel {
 public:
  ReferenceKernel(const Model& model, double batch, const Domain& domain)
      : model_(model),
        problem_(dynamic_cast<const Problem*>(&model)),
        classifier_(dynamic_cast<const Classifier*>(&model)),
        parameters_(model.parameters()),
        batch_(std::isinf(batch) ? 0 : static_cast<std::size_t>(batch)),
        domain_(domain) {}

  std::size_t width() const override { return 1; }

  void advance(const Rows& rows, std::int64_t K, const kernels::Segment& segment,
               std::span<const kernels::Lane> lanes, int threads) const override {
    for (const kernels::Lane& lane : lanes) {
      Vector theta = problems::to_vector(lane.theta);
      Vector deployed = problems::to_vector(lane.deployed);
      Eigen::Map<Vector> sum(lane.theta_sum.data(), std::ssize(lane.theta_sum));
      for (std::size_t i = 0; i < segment.gamma.size(); ++i) {
        const std::int64_t step = segment.first_step + static_cast<std::int64_t>(i);
        if (step % K == 0) deployed = theta;
        if (sum.size() > 0) sum += theta;
        const Deployment deployment{deployed, lane.epsilon};
        const Vector gradient = classifier_ != nullptr
                                    ? row_gradient(theta, deployment, rows,
                                                   lane.draws.subspan(i * batch_, batch_), threads)
                                    : sampled_gradient(theta, deployment, lane.seed, step, threads);
        take_step(domain_, segment.gamma[i], gradient, theta);
      }
      std::copy(theta.begin(), theta.end(), lane.theta.begin());
      std::copy(deployed.begin(), deployed.end(), lane.deployed.begin());
    }
  }

  void evaluate(const Rows& rows, Measure what, std::span<kernels::Probe> probes,
                int threads) const override {
    for (kernels::Probe& probe : probes) {
      const Vector theta = problems::to_vector(probe.theta);
      const Deployment deployed{theta, probe.epsilon};
      if (classifier_ != nullptr) {
        evaluate_rows(deployed, rows, what, probe, threads);
      } else if (const auto exact = problem_->expectation(theta, deployed)) {
        probe.sps = checked(exact->gradient).squaredNorm();
        probe.risk = exact->risk;
      } else {
        estimate(deployed, probe, threads);
      }
    }
  }

  void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
            std::span<std::uint32_t> rows) const override {
    draw_rows(seed, first, count, rows);
  }

 private:
  // Eigen does not check sizes in a release build, and a plug-in may get them wrong.
  Vector checked(Vector gradient) const {
    if (gradient.size() != parameters_) {
      throw std::length_error("the gradient has " + std::to_string(gradient.size()) +
                              " entries, but θ has " + std::to_string(parameters_));
    }
    return gradient;
  }

  Vector row_gradient(const Vector& theta, const Deployment& deployed, const Rows& rows,
                      std::span<const std::uint32_t> draws, int threads) const {
    return mean_of(batch_ > 0 ? batch_ : rows.size(), threads, [&](std::size_t i) {
      const Vector z =
          classifier_->respond(deployed, problems::sample_of(rows, batch_ > 0 ? draws[i] : i));
      return checked(model_.gradient(theta, z));
    });
  }

  Vector sampled_gradient(const Vector& theta, const Deployment& deployed, std::uint64_t seed,
                          std::int64_t step, int threads) const {
    if (batch_ == 0) return checked(problem_->expectation(theta, deployed).value().gradient);
    return mean_of(batch_, threads, [&](std::size_t i) {
      Random random(seed, Purpose::sample, step * batch_ + i);
      return checked(model_.gradient(theta, problem_->sample(deployed, random)));
    });
  }

  void evaluate_rows(const Deployment& deployed, const Rows& rows, Measure what,
                     kernels::Probe& probe, int threads) const {
    const Eigen::Index slopes = what == Measure::everything ? parameters_ : 0;
    const Vector mean = mean_of(rows.size(), threads, [&](std::size_t row) {
      const Vector z = classifier_->respond(deployed, problems::sample_of(rows, row));
      Vector term(slopes + 2);
      if (slopes > 0) term.head(slopes) = checked(model_.gradient(deployed.theta, z));
      term[slopes] = model_.loss(deployed.theta, z);
      term[slopes + 1] = (classifier_->score(deployed.theta, z) > 0) == (rows.y(row) > 0) ? 1 : 0;
      return term;
    });
    probe.sps = mean.head(slopes).squaredNorm();
    probe.risk = mean[slopes];
    probe.accuracy = mean[slopes + 1];
  }

  // For independent batch gradients a and b, E⟨a, b⟩ = ‖∇J‖², where E‖a‖² would add the variance.
  void estimate(const Deployment& deployed, kernels::Probe& probe, int threads) const {
    const auto batch = [&](std::size_t first) {
      return mean_of(estimate_batch, threads, [&](std::size_t i) {
        Random random(probe.seed, Purpose::measure, first + i);
        const Vector z = problem_->sample(deployed, random);
        Vector term(parameters_ + 1);
        term.head(parameters_) = checked(model_.gradient(deployed.theta, z));
        term[parameters_] = model_.loss(deployed.theta, z);
        return term;
      });
    };
    const Vector a = batch(0);
    const Vector b = batch(estimate_batch);
    probe.sps = a.head(parameters_).dot(b.head(parameters_));
    probe.risk = (a[parameters_] + b[parameters_]) / 2;
  }

  const Model& model_;
  const Problem* problem_;
  const Classifier* classifier_;
  Eigen::Index parameters_;
  /// 0 for exact gradients.
  std::size_t batch_;
  Domain domain_;
};

}  // namespace

std::unique_ptr<kernels::Kernel> make_reference_kernel(const Model& model, double batch,
                                                       const Domain& domain) {
  return std::make_unique<ReferenceKernel>(model, batch, domain);
}

}  // namespace perfsweep::descent
