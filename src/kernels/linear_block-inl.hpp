// Products of a block of rows with `linear` models, in two layouts that round alike.
#if defined(PERFSWEEP_KERNELS_LINEAR_BLOCK) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_BLOCK
#undef PERFSWEEP_KERNELS_LINEAR_BLOCK
#else
#define PERFSWEEP_KERNELS_LINEAR_BLOCK
#endif

#include <algorithm>

#include "kernels/vector-inl.hpp"
#include "perfsweep/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// Chosen rows, looked up. Rows of label 0, which weigh nothing, make their count a multiple of N.
struct RowBlock {
  static constexpr std::size_t capacity = 64;

  /// Takes as many of these as fit.
  HWY_INLINE void find(const Rows& rows, std::span<const std::uint32_t> chosen) {
    const double* all_x = rows.x(0).data();
    const double* all_y = &rows.y(0);
    const std::size_t stride = rows.stride();
    std::size_t i = 0;
    for (const std::uint32_t row : chosen.first(std::min(capacity, chosen.size()))) {
      x[i] = all_x + row * stride;
      y[i++] = all_y[row];
    }
    for (; i % N != 0; ++i) {
      x[i] = x[0];
      y[i] = 0;
    }
    count = i;
  }

  alignas(64) double y[capacity] = {};
  const double* x[capacity] = {};
  std::size_t count = 0;
};

/// ⟨x, θ⟩ for N rows, one in each lane. `size` is the padded number of features.
HWY_INLINE Vec products_with_one(const double* const* x, const double* theta, std::size_t size) {
  Vec sums[N];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < N; ++i) sums[i] = load(x[i]) * load(theta);
  for (std::size_t j = N; j < size; j += N) {
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i)
      sums[i] = hn::MulAdd(load(x[i] + j), load(theta + j), sums[i]);
  }
  return sums_of(sums);
}

/// ⟨x, θ⟩ for `Count` rows and a model in each lane. It takes the chains from `first` to
/// `first + Chains` of `products_with_one`, and adds them as `sums_of` does.
template <std::size_t Chains = N, std::size_t Count>
HWY_INLINE void products_with_many(const double* const (&x)[Count], const double* thetas,
                                   std::size_t features, Vec (&sums)[Count],
                                   std::size_t first = 0) {
  if constexpr (Chains == 1) {
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) sums[i] = all(x[i][first]) * load(thetas + first * N);
    for (std::size_t j = first + N; j < features; j += N) {
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < Count; ++i)
        sums[i] = hn::MulAdd(all(x[i][j]), load(thetas + j * N), sums[i]);
    }
  } else {
    products_with_many<Chains / 2>(x, thetas, features, sums, first);
    if (first + Chains / 2 >= features) return;
    Vec others[Count];
    products_with_many<Chains / 2>(x, thetas, features, others, first + Chains / 2);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) sums[i] = sums[i] + others[i];
  }
}

/// negative_gradient += Σ w x for N rows. With `Many`, each w and each feature of the negative
/// gradient is a vector of models.
template <bool Many>
HWY_INLINE void add_rows(const double* const* rows, const double* w, double* negative_gradient,
                         std::size_t features) {
  const double* x[N];
  Vec weights[N];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < N; ++i) {
    x[i] = rows[i];
    weights[i] = Many ? load(w + i * N) : all(w[i]);
  }
  for (std::size_t j = 0; j < features; j += Many ? 1 : N, negative_gradient += N) {
    Vec sum = weights[0] * (Many ? all(x[0][j]) : load(x[0] + j));
    PERFSWEEP_UNROLL
    for (std::size_t i = 1; i < N; ++i)
      sum = hn::MulAdd(weights[i], Many ? all(x[i][j]) : load(x[i] + j), sum);
    store(load(negative_gradient) + sum, negative_gradient);
  }
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
