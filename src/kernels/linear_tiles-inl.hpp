// Rows of `linear`, transposed so that each lane holds a row, and their products.
#if defined(PERFSWEEP_KERNELS_LINEAR_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_TILES
#undef PERFSWEEP_KERNELS_LINEAR_TILES
#else
#define PERFSWEEP_KERNELS_LINEAR_TILES
#endif

#include "kernels/math-inl.hpp"
#include "kernels/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// A tile has a vector for each feature, and room for whole blocks.
template <class Real>
constexpr std::size_t tile_size(std::size_t features) {
  return (features + block_of<Real> - 1) / block_of<Real> * block_of<Real> * lanes_of<Real>;
}

/// Puts the row `number_of(lane)` and its label into each lane.
template <class Real, class NumberOf>
HWY_INLINE void fetch_tile(const Rows& rows, const NumberOf& number_of, Real* tile, Real* labels) {
  constexpr std::size_t N = lanes_of<Real>;
  const std::size_t stride = rows.stride(), features = rows.features();
  const double* all_x = rows.x(0).data();
  const double* all_y = &rows.y(0);
  const double* x[N];
  PERFSWEEP_UNROLL
  for (std::size_t lane = 0; lane < N; ++lane) {
    const std::size_t row = number_of(lane);
    x[lane] = all_x + row * stride;
    labels[lane] = static_cast<Real>(all_y[row]);
  }
  copy_transposed(x, features, tile, N);
}

/// The same with one row in every lane.
template <class Real>
HWY_INLINE void spread_row(const Rows& rows, std::size_t row, Real* tile, Real* labels) {
  store(all<Real>(rows.y(row)), labels);
  for (const double x : rows.x(row)) store(all<Real>(x), tile), tile += lanes_of<Real>;
}

/// Neighbouring tiles, of which the first `size` numbers are features.
template <class Real>
struct Tiles {
  const Real* first;
  std::size_t count, stride, size;
};

/// A vector of ⟨x, θ⟩ for each tile. θ is laid out like a tile.
template <std::size_t Count = 8, class Real>
HWY_INLINE void score_tiles(Tiles<Real> tiles, const Real* theta, Real* products) {
  constexpr std::size_t N = lanes_of<Real>;
  for (; tiles.count >= Count; tiles.count -= Count, tiles.first += Count * tiles.stride) {
    VecOf<Real> sums[Count];
    PERFSWEEP_UNROLL
    for (auto& sum : sums) sum = zero<Real>();
    for (std::size_t j = 0; j < tiles.size; j += N) {
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < Count; ++i)
        sums[i] = hn::MulAdd(load(tiles.first + i * tiles.stride + j), load(theta + j), sums[i]);
    }
    PERFSWEEP_UNROLL
    for (const auto& sum : sums) store(sum, products), products += N;
  }
  if constexpr (Count > 1) score_tiles<Count / 2>(tiles, theta, products);
}

/// sum += Σ weight · x, with a vector of weights for each tile. `sum` is laid out like a tile.
template <std::size_t Count = 8, class Real>
HWY_INLINE void add_tiles(Tiles<Real> tiles, const Real* weights, Real* sum) {
  constexpr std::size_t N = lanes_of<Real>;
  for (; tiles.count >= Count; tiles.count -= Count, tiles.first += Count * tiles.stride) {
    VecOf<Real> w[Count];
    PERFSWEEP_UNROLL
    for (auto& weight : w) weight = load(weights), weights += N;
    for (std::size_t j = 0; j < tiles.size; j += N) {
      VecOf<Real> value = load(sum + j);
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < Count; ++i)
        value = hn::MulAdd(w[i], load(tiles.first + i * tiles.stride + j), value);
      store(value, sum + j);
    }
  }
  if constexpr (Count > 1) add_tiles<Count / 2>(tiles, weights, sum);
}

/// With the shift s = ε p, a row that moves has the score ⟨x, θ⟩ − ⟨s, θ⟩, and Σ w (x − s) is
/// Σ w x − (Σ w) s. So a batch needs no shifted rows, but only these sums of w = −y φ′(u).
template <class Vec>
struct Weights {
  Vec of_all, of_movers;
};

/// Turns `count` vectors of ⟨x, θ⟩ into scores, and finds their margins.
template <class Real, class Vec>
HWY_INLINE void find_margins(const LinearKernelSettings& settings, Vec intercept, Vec shift_score,
                             const Real* labels, std::size_t count, Real* scores, Real* margins) {
  const Vec lowest_moving_label = all<Real>(settings.lowest_moving_label());
  const Vec c = all<Real>(settings.c * margin_scale(settings.loss));
  const Vec of_mover = intercept + shift_score;
  for (std::size_t at = 0; at < count * lanes_of<Real>; at += lanes_of<Real>) {
    const Vec y = load(labels + at);
    const Vec score =
        load(scores + at) + hn::IfThenElse(y >= lowest_moving_label, of_mover, intercept);
    store(score, scores + at);
    store(c * y * score, margins + at);
  }
}

/// Turns `count` vectors of −φ′(u) into w.
template <class Real>
HWY_INLINE Weights<VecOf<Real>> weigh(const LinearKernelSettings& settings, const Real* labels,
                                      std::size_t count, Real* slopes) {
  const auto lowest_moving_label = all<Real>(settings.lowest_moving_label());
  Weights<VecOf<Real>> sums{zero<Real>(), zero<Real>()};
  for (std::size_t at = 0; at < count * lanes_of<Real>; at += lanes_of<Real>) {
    const auto y = load(labels + at);
    const auto w = y * load(slopes + at);
    store(w, slopes + at);
    sums = {sums.of_all + w, sums.of_movers + hn::IfThenElseZero(y >= lowest_moving_label, w)};
  }
  return sums;
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
