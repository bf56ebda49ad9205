// `linear` at batch 1 on a ball or the simplex, with the features in the lanes.
#if defined(PERFSWEEP_KERNELS_LINEAR_CONSTRAINED) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_CONSTRAINED
#undef PERFSWEEP_KERNELS_LINEAR_CONSTRAINED
#else
#define PERFSWEEP_KERNELS_LINEAR_CONSTRAINED
#endif

#include <vector>

#include "kernels/domain-inl.hpp"
#include "kernels/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// Steps as many runs side by side as a vector has lanes, so that one vector of slopes serves them.
template <class Real>
void advance_constrained(const LinearKernelSettings& settings, const Packing& packing,
                         const Rows& rows, const Segment& segment, std::span<const SgdRun> runs) {
  constexpr std::size_t N = lanes_of<Real>;
  const std::size_t size = padded<Real>(settings.features);
  std::vector<PackedRun> packed;
  for (const SgdRun& run : runs) packed.emplace_back(packing, run);
  Aligned<Real> shifted(runs.size() * size), room(size);
  AlignedDoubles negative_gradient(packing.size());
  HWY_ALIGN Real products[N * N] = {}, intercepts[N] = {}, labels[N] = {}, slopes[N];

  Deployments deployments(segment);
  for (std::size_t n = 0; n < segment.gamma.size(); ++n, deployments.next()) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (deployments.needs_copy()) packed[i].deployed = packed[i].theta;
      const double* theta = packed[i].theta.data();
      const double* deployed = deployments.now() ? theta : packed[i].deployed.data();
      const std::uint32_t row = runs[i].draws[n];
      const Real* x = in_precision(rows.x(row).data(), settings.features, room.data());
      const auto epsilon = all<Real>(settings.moves(rows.y(row)) ? runs[i].epsilon : 0);
      auto sum = zero<Real>();
      for (std::size_t j = 0; j < size; j += N) {
        const auto s = hn::NegMulAdd(epsilon * load_rounded(tag<Real>, &settings.moving[j]),
                                     load_rounded(tag<Real>, deployed + j), load(x + j));
        sum = hn::MulAdd(s, load_rounded(tag<Real>, theta + j), sum);
        store(s, &shifted[i * size + j]);
      }
      store(sum, products + i * N);
      labels[i] = rows.y(row);
      if (settings.intercept) intercepts[i] = theta[size];
    }
    const auto c = all<Real>(settings.c * margin_scale(settings.loss));
    store(c * load(labels) * (sums_of(products) + load(intercepts)), slopes);
    descent_slopes(settings.loss, slopes, 1);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const auto weight = all<Real>(settings.c * labels[i] * slopes[i]);
      for (std::size_t j = 0; j < size; j += N)
        store_widened(weight * load(&shifted[i * size + j]), &negative_gradient[j]);
      if (settings.intercept) store_widened(in_first_lanes(1, weight), &negative_gradient[size]);
      descend<Real>(settings.domain, settings.l2, packing, packed[i], negative_gradient.data(), 1,
                    segment.gamma[n]);
    }
  }
  for (std::size_t i = 0; i < runs.size(); ++i) packed[i].unpack(packing, runs[i]);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
