// One step of descent in each geometry, on a θ in a kernel's layout.
#if defined(PERFSWEEP_KERNELS_DOMAIN) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_DOMAIN
#undef PERFSWEEP_KERNELS_DOMAIN
#else
#define PERFSWEEP_KERNELS_DOMAIN
#endif

#include <cmath>

#include "kernels/math-inl.hpp"
#include "kernels/packing.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// The largest of sign · vᵢ over the parameters.
inline double largest(const Packing& packing, const double* v, double sign) {
  Vec most = all(-infinity);
  for (std::size_t j = 0; j < packing.size(); j += N) {
    const Vec value = all(sign) * load(v + j);
    most = hn::IfThenElse(hn::And(load(packing.used() + j) > zero(), value > most), value, most);
  }
  return hn::GetLane(hn::MaxOfLanes(tag, most));
}

HWY_INLINE void scale(double* v, std::size_t size, double factor) {
  for (std::size_t j = 0; j < size; j += N) store(load(v + j) * all(factor), v + j);
}

HWY_INLINE double squared_norm(const double* v, std::size_t size) {
  Vec sum = zero();
  for (std::size_t j = 0; j < size; j += N) sum = hn::MulAdd(load(v + j), load(v + j), sum);
  return sum_of(sum);
}

HWY_INLINE void project_on_ball(double* theta, std::size_t size, double radius) {
  double square = squared_norm(theta, size);
  if (square <= radius * radius) return;
  if (HWY_UNLIKELY(std::isinf(square))) {  // The squares overflowed, but θ may well be finite.
    scale(theta, size, 0x1p-600);
    square = squared_norm(theta, size);
  }
  scale(theta, size, radius / std::sqrt(square));
}

/// θᵢ ← max(θᵢ − τ, 0), with the τ that makes the sum 1. Michelot's iteration finds it without
/// sorting: τ ← (Σ θᵢ − 1) / count over the θᵢ > τ, which rises until that set stops shrinking.
inline void project_on_simplex(const Packing& packing, double* theta) {
  // Measured from the largest θᵢ, τ is at least −1, and the 1 is not lost beside a huge θ.
  const Vec top = all(largest(packing, theta, 1));
  Vec poison = zero();  // NaN if any θᵢ is not finite
  for (std::size_t j = 0; j < packing.size(); j += N) {
    const auto used = load(packing.used() + j) > zero();
    poison = hn::MulAdd(load(theta + j), zero(), poison);
    store(hn::IfThenElse(used, load(theta + j) - top, all(-infinity)), theta + j);
  }
  double tau = -1;
  for (double before = infinity;;) {
    Vec sum = zero();
    Vec above = zero();
    for (std::size_t j = 0; j < packing.size(); j += N) {
      const auto kept = load(theta + j) > all(tau);
      sum = sum + hn::IfThenElseZero(kept, load(theta + j));
      above = above + hn::IfThenElseZero(kept, all(1));
    }
    const double count = sum_of(above);
    if (count >= before) break;
    before = count;
    tau = (sum_of(sum) - 1) / count;
  }
  poison = hn::SumOfLanes(tag, poison);
  for (std::size_t j = 0; j < packing.size(); j += N) {
    const Vec excess = load(theta + j) - all(tau);
    store(hn::IfThenElseZero(excess > zero(), excess) + poison, theta + j);
  }
}

/// θᵢ ∝ θᵢ exp(−γ (gradientᵢ − min gradient)).
inline void entropy_step(const Packing& packing, double* theta, const double* gradient,
                         double gamma) {
  const Vec least = all(-largest(packing, gradient, -1));
  Vec sum = zero();
  for (std::size_t j = 0; j < packing.size(); j += N) {
    const Vec weight = load(theta + j) * exp_minus_abs(all(gamma) * (load(gradient + j) - least));
    store(weight, theta + j);
    sum = sum + weight;
  }
  const Vec share = all(1 / sum_of(sum));
  for (std::size_t j = 0; j < packing.size(); j += N) {
    const Vec weight = load(theta + j) * share;
    const Vec floor = load(packing.used() + j) * all(Domain::smallest_weight);
    store(hn::IfThenElse(weight < floor, floor, weight), theta + j);
  }
}

/// Adds θ to the run's sum, if it has one, and takes a step along negative_gradient / count − l2 θ,
/// where `negative_gradient` is minus the sum of `count` rows' gradients. It may overwrite
/// `negative_gradient`.
inline void descend(const Domain& domain, double l2, const Packing& packing, PackedRun& run,
                    double* negative_gradient, std::size_t count, double gamma) {
  double* theta = run.theta.data();
  const std::size_t size = packing.size();
  for (std::size_t j = 0; j < run.theta_sum.size(); j += N) {
    store(load(&run.theta_sum[j]) + load(theta + j), &run.theta_sum[j]);
  }
  const bool mirror = domain.geometry == Domain::Geometry::entropy;
  const Vec of_theta = all(mirror ? l2 : 1 - gamma * l2);
  const Vec of_gradient = all((mirror ? -1 : gamma) / static_cast<double>(count));
  double* result = mirror ? negative_gradient : theta;
  for (std::size_t j = 0; j < size; j += N) {
    store(hn::MulAdd(of_gradient, load(negative_gradient + j), of_theta * load(theta + j)),
          result + j);
  }
  switch (domain.geometry) {
    case Domain::Geometry::unconstrained:
      return;
    case Domain::Geometry::ball:
      return project_on_ball(theta, size, domain.radius);
    case Domain::Geometry::simplex:
      return project_on_simplex(packing, theta);
    case Domain::Geometry::entropy:
      return entropy_step(packing, theta, result, gamma);
  }
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
