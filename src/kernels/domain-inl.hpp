// One step of descent in each geometry, in float64, on a θ in a kernel's layout.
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

using Doubles = VecOf<double>;

/// The largest of sign · vᵢ over the parameters.
inline double largest(const Packing& packing, const double* v, double sign) {
  Doubles most = all<double>(-infinity);
  for (std::size_t j = 0; j < packing.size(); j += lanes_of<double>) {
    const Doubles value = all<double>(sign) * load(v + j);
    most = hn::IfThenElse(hn::And(load(packing.used() + j) > zero<double>(), value > most), value,
                          most);
  }
  return hn::GetLane(hn::MaxOfLanes(tag<double>, most));
}

HWY_INLINE void scale(double* v, std::size_t size, double factor) {
  for (std::size_t j = 0; j < size; j += lanes_of<double>)
    store(load(v + j) * all<double>(factor), v + j);
}

HWY_INLINE double squared_norm(const double* v, std::size_t size) {
  Doubles sum = zero<double>();
  for (std::size_t j = 0; j < size; j += lanes_of<double>)
    sum = hn::MulAdd(load(v + j), load(v + j), sum);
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
  const Doubles top = all<double>(largest(packing, theta, 1));
  Doubles poison = zero<double>();  // NaN if any θᵢ is not finite
  for (std::size_t j = 0; j < packing.size(); j += lanes_of<double>) {
    const auto used = load(packing.used() + j) > zero<double>();
    poison = hn::MulAdd(load(theta + j), zero<double>(), poison);
    store(hn::IfThenElse(used, load(theta + j) - top, all<double>(-infinity)), theta + j);
  }
  double tau = -1;
  for (double before = infinity;;) {
    Doubles sum = zero<double>();
    Doubles above = zero<double>();
    for (std::size_t j = 0; j < packing.size(); j += lanes_of<double>) {
      const auto kept = load(theta + j) > all<double>(tau);
      sum = sum + hn::IfThenElseZero(kept, load(theta + j));
      above = above + hn::IfThenElseZero(kept, all<double>(1));
    }
    const double count = sum_of(above);
    if (count >= before) break;
    before = count;
    tau = (sum_of(sum) - 1) / count;
  }
  poison = hn::SumOfLanes(tag<double>, poison);
  for (std::size_t j = 0; j < packing.size(); j += lanes_of<double>) {
    const Doubles excess = load(theta + j) - all<double>(tau);
    store(hn::IfThenElseZero(excess > zero<double>(), excess) + poison, theta + j);
  }
}

/// θᵢ ∝ θᵢ exp(−γ (gradientᵢ − min gradient)).
inline void entropy_step(const Packing& packing, double* theta, const double* gradient,
                         double gamma, double smallest_weight) {
  const Doubles least = all<double>(-largest(packing, gradient, -1));
  Doubles sum = zero<double>();
  for (std::size_t j = 0; j < packing.size(); j += lanes_of<double>) {
    const Doubles weight =
        load(theta + j) *
        two_to_minus_abs(all<double>(gamma * std::numbers::log2e) * (load(gradient + j) - least));
    store(weight, theta + j);
    sum = sum + weight;
  }
  const Doubles share = all<double>(1 / sum_of(sum));
  for (std::size_t j = 0; j < packing.size(); j += lanes_of<double>) {
    const Doubles weight = load(theta + j) * share;
    const Doubles floor = load(packing.used() + j) * all<double>(smallest_weight);
    store(hn::IfThenElse(weight < floor, floor, weight), theta + j);
  }
}

/// Adds θ to the run's sum, if it has one, and takes a step along negative_gradient / count − l2 θ,
/// where `negative_gradient` is minus the sum of `count` rows' gradients. The new θ is rounded to
/// Real. It may overwrite `negative_gradient`.
template <class Real>
void descend(const Domain& domain, double l2, const Packing& packing, PackedRun& run,
             double* negative_gradient, std::size_t count, double gamma) {
  double* theta = run.theta.data();
  const std::size_t size = packing.size();
  for (std::size_t j = 0; j < run.theta_sum.size(); j += lanes_of<double>) {
    store(load(&run.theta_sum[j]) + load(theta + j), &run.theta_sum[j]);
  }
  const bool mirror = domain.geometry == Domain::Geometry::entropy;
  const Doubles of_theta = all<double>(mirror ? l2 : 1 - gamma * l2);
  const Doubles of_gradient = all<double>((mirror ? -1 : gamma) / static_cast<double>(count));
  double* result = mirror ? negative_gradient : theta;
  for (std::size_t j = 0; j < size; j += lanes_of<double>) {
    store(hn::MulAdd(of_gradient, load(negative_gradient + j), of_theta * load(theta + j)),
          result + j);
  }
  if (domain.geometry == Domain::Geometry::ball) project_on_ball(theta, size, domain.radius);
  if (domain.geometry == Domain::Geometry::simplex) project_on_simplex(packing, theta);
  if (mirror) entropy_step(packing, theta, result, gamma, smallest_weight<Real>);
  for (std::size_t j = 0; !is_double<Real> && j < size; j += lanes_of<double>)
    store_widened(load_rounded(like_doubles<Real>, theta + j), theta + j);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
