// `linear` with a run in each lane: for a short, unconstrained θ and a small batch.
#if defined(PERFSWEEP_KERNELS_LINEAR_NARROW) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_NARROW
#undef PERFSWEEP_KERNELS_LINEAR_NARROW
#else
#define PERFSWEEP_KERNELS_LINEAR_NARROW
#endif

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/layout.hpp"
#include "kernels/linear_tiles-inl.hpp"
#include "kernels/linear_update-inl.hpp"
#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::HWY_NAMESPACE {

/// One run's step is a chain of dependent operations, so each stage is done for all vectors of
/// runs before the next, and the chains overlap. With p = moving ⊙ deployed, a step is
///   θ ← decay · θ − (Σ w ε) p + Σ w x,   where w = −(γ / batch) c y φ′(c y ⟨x − ε p, θ⟩).
class NarrowBundle {
 public:
  NarrowBundle(const LinearShape& shape, const Rows& rows, std::span<const Lane> lanes)
      : shape_(shape),
        rows_(rows),
        lanes_(lanes),
        seating_(seat(lanes, N)),
        parameters_(shape.features + (shape.intercept ? 1 : 0)),
        seats_(seating_.vectors * N),
        tile_size_(tile_size(shape.features)),
        draw_size_(seating_.tables.size() * tile_size_),
        epsilon_(seats_),
        theta_(seats_ * parameters_),
        deployed_(theta_.size()),
        masked_(theta_.size()),
        weights_(shape.batch * seats_),
        factors_(weights_.size()),
        row_epsilon_(weights_.size()),
        tiles_(3 * shape.batch * draw_size_) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      epsilon_[seating_.seat_of_lane[i]] = lanes[i].epsilon;
      for (std::size_t j = 0; j < parameters_; ++j) {
        theta_[place(i, j)] = lanes[i].theta[j];
        deployed_[place(i, j)] = lanes[i].deployed[j];
      }
    }
  }

  void advance(std::int64_t K, const Segment& segment) {
    if (segment.gamma.empty()) return;
    if (shape_.responds_to_theta(K) && !shape_.intercept) {
      take_steps<true>(K, segment);
    } else {
      take_steps<false>(K, segment);
    }
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      for (std::size_t j = 0; j < parameters_; ++j) {
        lanes_[i].theta[j] = theta_[place(i, j)];
        lanes_[i].deployed[j] = deployed_[place(i, j)];
      }
    }
  }

 private:
  /// One pass over θ adds a row of the last step, scores a row of this step, or does both.
  struct Pass {
    const double* last_tiles;
    const double* tiles;
    std::size_t last_row, row;
    double decay, rate;
  };

  std::size_t place(std::size_t lane, std::size_t parameter) const {
    const std::size_t seat = seating_.seat_of_lane[lane];
    return (seat / N * parameters_ + parameter) * N + seat % N;
  }

  template <bool RespondsToTheta>
  void take_steps(std::int64_t K, const Segment& segment) {
    const std::size_t steps = segment.gamma.size();
    const std::size_t batch = shape_.batch;
    double* last_tiles = tiles_.data();
    double* tiles = last_tiles + batch * draw_size_;
    double* next_tiles = tiles + batch * draw_size_;
    double decay = 1;
    mask(deployed_);
    fetch(0, steps, tiles);

    Deployments deployments(K, segment);
    for (std::size_t n = 0;; ++n, deployments.next()) {
      const bool masks = deployments.now() && !RespondsToTheta;
      const bool fused = n > 0 && n < steps && !masks && !deployments.needs_copy();
      for (std::size_t row = 0; n > 0 && row < (fused ? batch - 1 : batch); ++row) {
        pass<RespondsToTheta, true, false>({last_tiles, tiles, row, 0, decay, 0});
      }
      if (n == steps) return;
      if (deployments.needs_copy()) deployed_ = theta_;
      if (masks) mask(theta_);
      const double rate = segment.gamma[n] / static_cast<double>(batch);
      if (fused) pass<RespondsToTheta, true, true>({last_tiles, tiles, batch - 1, 0, decay, rate});
      for (std::size_t row = fused ? 1 : 0; row < batch; ++row) {
        pass<RespondsToTheta, false, true>({last_tiles, tiles, 0, row, decay, rate});
      }
      apply_descent_slope(shape_.loss, weights_.data(), factors_.data(), weights_.size() / N);
      if (n + 1 < steps) fetch(n + 1, steps, next_tiles);
      decay = 1 - segment.gamma[n] * shape_.l2;
      last_tiles = std::exchange(tiles, std::exchange(next_tiles, last_tiles));
    }
  }

  /// masked = moving ⊙ deployed; it stays 0 at the intercept.
  HWY_INLINE void mask(const AlignedDoubles& deployed) {
    for (std::size_t first = 0; first < deployed.size(); first += parameters_ * N) {
      const double* from = &deployed[first];
      double* to = &masked_[first];
      for (const double moving : std::span(shape_.moving).first(shape_.features)) {
        store(all(moving) * load(from), to);
        from += N;
        to += N;
      }
    }
  }

  HWY_NOINLINE void fetch(std::size_t step, std::size_t steps, double* tile) const {
    const std::size_t batch = shape_.batch;
    for (std::size_t draw = step * batch; draw < (step + 1) * batch; ++draw) {
      for (const Seating::Table& table : seating_.tables) {
        if (prefetches_) prefetch_tile(rows_, table, std::min(draw + 4, steps * batch - 1));
        fetch_tile(rows_, table, draw, shape_.intercept, tile);
        tile += tile_size_;
      }
    }
  }

  template <bool RespondsToTheta, bool Updates, bool Scores>
  HWY_NOINLINE void pass(Pass p) {
    constexpr std::size_t most = has_32_registers ? 4 : 2;
    p.last_tiles += p.last_row * draw_size_;
    p.tiles += p.row * draw_size_;
    std::size_t seat = 0;
    for (const Seating::Table& table : seating_.tables) {
      const std::size_t end = seat + table.vectors * N;
      for (; seat + most * N <= end; seat += most * N)
        pass_over<RespondsToTheta, Updates, Scores, most>(p, seat);
      for (; seat < end; seat += N) pass_over<RespondsToTheta, Updates, Scores, 1>(p, seat);
      p.last_tiles += tile_size_;
      p.tiles += tile_size_;
    }
  }

  /// `Count` vectors of one table, which share each load of a row.
  template <bool RespondsToTheta, bool Updates, bool Scores, std::size_t Count>
  HWY_INLINE void pass_over(const Pass& p, std::size_t seat) {
    const std::size_t size = parameters_ * N;
    const std::size_t seats = seats_;
    double* theta = &theta_[seat * parameters_];
    const double* masked = &masked_[seat * parameters_];
    double* weights = &weights_[seat];
    double* factors = &factors_[seat];
    double* row_epsilon = &row_epsilon_[seat];
    const Vec y = load(p.tiles);
    const auto moves = y >= all(shape_.only_positive_move ? 1 : -1);
    // The batch's first row brings the decay and the whole term in p, while θ is still the old one.
    const Vec decay = all(p.last_row == 0 ? p.decay : 1);
    Vec weight[Count];
    Vec of_direction[Count];
    Vec epsilon[Count];
    Vec score[Count];
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Count; ++v) {
      weight[v] = load(weights + p.last_row * seats + v * N);
      of_direction[v] = unweighted<RespondsToTheta>(decay);
      epsilon[v] = hn::IfThenElseZero(moves, load(&epsilon_[seat + v * N]));
      score[v] = zero();
    }
    for (std::size_t at = 0; Updates && p.last_row == 0 && at < weights_.size(); at += seats) {
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Count; ++v) {
        of_direction[v] = hn::NegMulAdd(load(weights + at + v * N), load(row_epsilon + at + v * N),
                                        of_direction[v]);
      }
    }
    for (std::size_t j = 0; j < size; j += N) {
      const Vec last_x = load(p.last_tiles + N + j);
      const Vec x = load(p.tiles + N + j);
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Count; ++v) {
        Vec value = load(theta + v * size + j);
        const Vec direction = RespondsToTheta ? value : load(masked + v * size + j);
        if constexpr (Updates) {
          value =
              updated<RespondsToTheta>(value, decay, direction, of_direction[v], last_x, weight[v]);
          store(value, theta + v * size + j);
        }
        const Vec shifted = hn::NegMulAdd(epsilon[v], RespondsToTheta ? value : direction, x);
        score[v] = hn::MulAdd(shifted, value, score[v]);
      }
    }
    if constexpr (Scores) {
      const Vec cy = all(shape_.c) * y;
      const Vec factor = cy * all(p.rate);
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Count; ++v) {
        const std::size_t at = p.row * seats + v * N;
        store(cy * score[v], weights + at);
        store(factor, factors + at);
        store(epsilon[v], row_epsilon + at);
      }
    }
  }

  const LinearShape& shape_;
  const Rows& rows_;
  std::span<const Lane> lanes_;
  Seating seating_;
  /// draw_size_ is the doubles in one draw's tiles.
  std::size_t parameters_, seats_, tile_size_, draw_size_;
  bool prefetches_ = is_large(rows_);
  AlignedDoubles epsilon_, theta_, deployed_, masked_;
  /// For each row of the batch and each seat: the margin and then w; γ c y / batch; and ε, or 0 if
  /// the row does not move.
  AlignedDoubles weights_, factors_, row_epsilon_;
  /// The last step's, this step's and the next step's, in turns.
  AlignedDoubles tiles_;
};

}  // namespace perfsweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
