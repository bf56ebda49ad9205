// `linear` with a run in each lane: for a short, unconstrained θ and a small batch.
#if defined(PERFSWEEP_KERNELS_LINEAR_NARROW) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_NARROW
#undef PERFSWEEP_KERNELS_LINEAR_NARROW
#else
#define PERFSWEEP_KERNELS_LINEAR_NARROW
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <vector>

#include "kernels/layout.hpp"
#include "kernels/math-inl.hpp"
#include "kernels/seating.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::HWY_NAMESPACE {

/// One run's step is a chain of dependent operations, so each stage is done for all vectors of
/// runs before the next, and the chains overlap. The vectors of a table share its transposed rows.
class NarrowBundle {
 public:
  NarrowBundle(const LinearShape& shape, const Rows& rows, std::span<const Lane> lanes)
      : shape_(shape),
        rows_(rows),
        lanes_(lanes),
        seating_(seat(lanes, N)),
        parameters_(shape.features() + (shape.intercept ? 1 : 0)),
        size_(parameters_ * N),
        vectors_(seating_.table_of_vector.size()),
        tile_size_((padded(parameters_) + 1) * N),
        epsilon_(vectors_ * N),
        theta_(vectors_ * size_),
        deployed_(theta_.size()),
        masked_(theta_.size()),
        shifted_(shape.batch * theta_.size()),
        weights_(shape.batch * vectors_ * N),
        labels_(weights_.size()),
        tiles_(2 * shape.batch * seating_.tables.size() * tile_size_) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      epsilon_[seating_.seat_of_lane[i]] = lanes[i].epsilon;
      for (std::size_t j = 0; j < parameters_; ++j) {
        theta_[place(i, j)] = lanes[i].theta[j];
        deployed_[place(i, j)] = lanes[i].deployed[j];
      }
    }
  }

  void advance(std::int64_t K, const Segment& segment) {
    const bool responds_to_theta =
        K == 1 && !shape_.intercept && std::ranges::count(shape_.moving, 0.0) == 0;
    const std::size_t steps = segment.gamma.size();
    double* tiles = tiles_.data();
    double* next_tiles = tiles + tiles_.size() / 2;
    mask(deployed_);
    if (steps > 0) fetch(0, steps, tiles);

    Deployments deployments(K, segment);
    for (std::size_t n = 0; n < steps; ++n, deployments.next()) {
      if (deployments.needs_copy()) deployed_ = theta_;
      if (deployments.now() && !responds_to_theta) mask(theta_);
      find_margins(tiles, responds_to_theta ? theta_.data() : masked_.data());
      find_weights(segment.gamma[n] / static_cast<double>(shape_.batch));
      if (n + 1 < steps) fetch(n + 1, steps, next_tiles);
      update(1 - segment.gamma[n] * shape_.l2);
      std::swap(tiles, next_tiles);
    }

    for (std::size_t i = 0; i < lanes_.size(); ++i) {
      for (std::size_t j = 0; j < parameters_; ++j) {
        lanes_[i].theta[j] = theta_[place(i, j)];
        lanes_[i].deployed[j] = deployed_[place(i, j)];
      }
    }
  }

 private:
  std::size_t place(std::size_t lane, std::size_t parameter) const {
    const std::size_t seat = seating_.seat_of_lane[lane];
    return seat / N * size_ + parameter * N + seat % N;
  }

  /// masked = moving ⊙ deployed; it stays 0 at the intercept.
  HWY_INLINE void mask(const AlignedDoubles& deployed) {
    for (std::size_t first = 0; first < deployed.size(); first += size_) {
      for (std::size_t j = 0; j < shape_.features(); ++j) {
        store(all(shape_.moving[j]) * load(&deployed[first + j * N]), &masked_[first + j * N]);
      }
    }
  }

  /// A tile for each row of the step's batch and each table: a vector of labels, one of each
  /// feature, and one of ones for the intercept.
  HWY_INLINE void fetch(std::size_t step, std::size_t steps, double* tile) const {
    const std::size_t features = shape_.features();
    const std::size_t batch = shape_.batch;
    const std::size_t stride = rows_.stride();
    const double* all_x = rows_.x(0).data();
    const double* all_y = &rows_.y(0);
    const bool prefetches = rows_.size() * stride * sizeof(double) > (512 << 10);
    for (std::size_t draw = step * batch; draw < (step + 1) * batch; ++draw) {
      for (const Seating::Table& table : seating_.tables) {
        if (prefetches) prefetch(table, std::min(draw + 4, steps * batch - 1));
        if (table.one_seed) {
          const std::size_t row = table.draws[0][draw];
          store(all(all_y[row]), tile);
          for (std::size_t j = 0; j < features; ++j) {
            store(all(all_x[row * stride + j]), tile + (j + 1) * N);
          }
        } else {
          const double* x[N];
          PERFSWEEP_UNROLL
          for (std::size_t i = 0; i < N; ++i) {
            const std::size_t row = table.draws[i][draw];
            x[i] = all_x + row * stride;
            tile[i] = all_y[row];
          }
          std::size_t j = 0;
          for (; j + N / 2 < features; j += N) copy_transposed(x, j, tile + (j + 1) * N, N);
          for (; j < features; ++j) {
            PERFSWEEP_UNROLL
            for (std::size_t i = 0; i < N; ++i) tile[(j + 1) * N + i] = x[i][j];
          }
        }
        if (shape_.intercept) store(all(1), tile + (features + 1) * N);
        tile += tile_size_;
      }
    }
  }

  HWY_INLINE void prefetch(const Seating::Table& table, std::size_t draw) const {
    for (std::size_t i = 0; i < (table.one_seed ? 1 : N); ++i) {
      const std::span<const double> x = rows_.x(table.draws[i][draw]);
      hwy::Prefetch(&x.front());
      hwy::Prefetch(&x.back());
      hwy::Prefetch(&rows_.y(table.draws[i][draw]));
    }
  }

  /// Leaves x − ε · direction in shifted_, c y in labels_ and the margin in weights_.
  HWY_INLINE void find_margins(const double* tiles, const double* directions) {
    const std::size_t size = size_;
    const Vec lowest_mover = all(shape_.only_positive_move ? 1 : -1);
    const Vec c = all(shape_.c);
    double* shifted = shifted_.data();
    std::size_t item = 0;
    for (std::size_t row = 0; row < shape_.batch; ++row) {
      for (std::size_t v = 0; v < vectors_; ++v, item += N, shifted += size) {
        const double* tile = tiles + seating_.table_of_vector[v] * tile_size_;
        const double* x = tile + N;
        const double* theta = &theta_[v * size];
        const double* direction = directions + v * size;
        const Vec y = load(tile);
        const Vec epsilon = hn::IfThenElseZero(y >= lowest_mover, load(&epsilon_[v * N]));
        Vec even = zero();
        Vec odd = zero();
        for (std::size_t j = 0; j < size; j += N) {
          const Vec moved = hn::NegMulAdd(epsilon, load(direction + j), load(x + j));
          const Vec sum = hn::MulAdd(moved, load(theta + j), even);
          store(moved, shifted + j);
          even = odd;
          odd = sum;
        }
        store(c * y, &labels_[item]);
        store(c * y * (even + odd), &weights_[item]);
      }
      tiles += seating_.tables.size() * tile_size_;
    }
  }

  HWY_INLINE void find_weights(double rate) {
    const Loss loss = shape_.loss;
    double* weights = weights_.data();
    const double* labels = labels_.data();
    for (std::size_t i = 0, count = weights_.size(); i < count; i += N) {
      store(descent_slope(loss, load(weights + i), load(labels + i) * all(rate)), weights + i);
    }
  }

  HWY_INLINE void update(double decay) {
    const std::size_t size = size_;
    const double* shifted = shifted_.data();
    const double* weights = weights_.data();
    for (std::size_t row = 0; row < shape_.batch; ++row) {
      const Vec kept = all(row == 0 ? decay : 1);
      double* theta = theta_.data();
      for (std::size_t v = 0; v < vectors_; ++v, weights += N, shifted += size, theta += size) {
        const Vec weight = load(weights);
        for (std::size_t j = 0; j < size; j += N) {
          store(hn::MulAdd(weight, load(shifted + j), kept * load(theta + j)), theta + j);
        }
      }
    }
  }

  const LinearShape& shape_;
  const Rows& rows_;
  std::span<const Lane> lanes_;
  Seating seating_;
  /// size_ is the doubles in one vector of runs' θ.
  std::size_t parameters_, size_, vectors_, tile_size_;
  AlignedDoubles epsilon_, theta_, deployed_, masked_, shifted_, weights_, labels_, tiles_;
};

}  // namespace perfsweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
