// The arithmetic of NarrowBundle, operation for operation, for a run that has no neighbours.
#if defined(PERFSWEEP_KERNELS_LINEAR_LONE) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_LONE
#undef PERFSWEEP_KERNELS_LINEAR_LONE
#else
#define PERFSWEEP_KERNELS_LINEAR_LONE
#endif

#include <algorithm>
#include <utility>

#include "kernels/linear_tiles-inl.hpp"
#include "kernels/linear_update-inl.hpp"
#include "kernels/math-inl.hpp"
#include "kernels/packing.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

inline constexpr std::size_t largest_narrow_batch = 8;

/// The lanes that other runs would fill hold the batch's rows for the scores, and θ's coordinates
/// for the update.
class LoneRun {
 public:
  LoneRun(const LinearKernelSettings& settings, const Packing& packing, const Rows& rows,
          const SgdRun& run)
      : settings_(settings),
        packing_(packing),
        rows_(rows),
        run_(run),
        packed_(packing, run),
        masked_(padded(settings.features)),
        tile_size_(tile_size(settings.features)),
        tiles_(2 * padded(settings.batch) / N * tile_size_) {
    for (std::size_t row = 0; row < padded(settings.batch); ++row) {
      tables_[row / N].draws[row % N] = run.draws.data() + std::min(row, settings.batch - 1);
    }
  }

  void advance(const Segment& segment) {
    if (segment.gamma.empty()) return;
    const bool single = settings_.batch == 1;
    if (settings_.responds_to_theta(segment.K) && !settings_.intercept) {
      single ? take_steps<true, true>(segment) : take_steps<true, false>(segment);
    } else {
      single ? take_steps<false, true>(segment) : take_steps<false, false>(segment);
    }
    packed_.unpack(packing_, run_);
  }

 private:
  /// A single row needs no tile, and its weight is in every lane already.
  template <bool RespondsToTheta, bool Single>
  void take_steps(const Segment& segment) {
    const std::size_t steps = segment.gamma.size();
    const std::size_t batch = Single ? 1 : settings_.batch;
    const std::size_t features = settings_.features;
    const std::size_t size = padded(features);
    double* theta = packed_.theta.data();
    const double* direction = RespondsToTheta ? theta : masked_.data();
    double* tiles = tiles_.data();
    double* next_tiles = tiles + tiles_.size() / 2;
    HWY_ALIGN double weights[largest_narrow_batch];
    HWY_ALIGN double epsilons[largest_narrow_batch];
    mask(packed_.deployed);
    if (!Single) fetch(0, tiles);

    Deployments deployments(segment);
    for (std::size_t n = 0; n < steps; ++n, deployments.next()) {
      if (deployments.needs_copy()) packed_.deployed = packed_.theta;
      if (deployments.now() && !RespondsToTheta) mask(packed_.theta);
      if (prefetches_) prefetch(std::min(n + 4, steps - 1));
      const std::uint32_t* draws = &run_.draws[n * batch];
      const double* first_x = rows_.x(draws[0]).data();
      Vec weight = zero();
      Vec epsilon = zero();
      for (std::size_t row = 0; row < batch; row += N) {
        const double* tile = tiles + row / N * tile_size_;
        const Vec y = Single ? all(rows_.y(draws[0])) : load(tile);
        epsilon = hn::IfThenElseZero(y >= all(settings_.lowest_moving_label()), all(run_.epsilon));
        Vec score = zero();
        for (std::size_t j = 0; j < features; ++j) {
          const Vec x = Single ? all(first_x[j]) : load(tile + (j + 1) * N);
          score = hn::MulAdd(hn::NegMulAdd(epsilon, all(direction[j]), x), all(theta[j]), score);
        }
        if (settings_.intercept) score = all(theta[size]) + score;
        const Vec cy = all(settings_.c) * y;
        weight = descent_slope(settings_.loss, cy * score,
                               cy * all(segment.gamma[n] / static_cast<double>(batch)));
        store(weight, weights + row);
        store(epsilon, epsilons + row);
      }
      if (!Single && n + 1 < steps) fetch(n + 1, next_tiles);
      std::swap(tiles, next_tiles);

      const Vec decay = all(1 - segment.gamma[n] * settings_.l2);
      const Vec first_weight = Single ? weight : all(weights[0]);
      Vec of_direction = hn::NegMulAdd(first_weight, Single ? epsilon : all(epsilons[0]),
                                       unweighted<RespondsToTheta>(decay));
      for (std::size_t row = 1; row < batch; ++row) {
        of_direction = hn::NegMulAdd(all(weights[row]), all(epsilons[row]), of_direction);
      }
      for (std::size_t j = 0; j < size; j += N) {
        Vec value = updated<RespondsToTheta>(load(theta + j), decay, load(direction + j),
                                             of_direction, load(first_x + j), first_weight);
        for (std::size_t row = 1; row < batch; ++row) {
          // What `updated` comes to with a decay of 1 and no term in the direction.
          const Vec x = load(rows_.x(draws[row]).data() + j);
          value = RespondsToTheta ? value + all(weights[row]) * x
                                  : hn::MulAdd(all(weights[row]), x, value);
        }
        store(value, theta + j);
      }
      if (settings_.intercept) {
        theta[size] = hn::GetLane(first_weight + decay * all(theta[size]));
        for (std::size_t row = 1; row < batch; ++row) theta[size] += weights[row];
      }
    }
  }

  HWY_INLINE void mask(const AlignedDoubles& deployed) {
    for (std::size_t j = 0; j < masked_.size(); j += N)
      store(load(&settings_.moving[j]) * load(&deployed[j]), &masked_[j]);
  }

  HWY_INLINE void fetch(std::size_t step, double* tiles) const {
    for (std::size_t table = 0; table * N < settings_.batch; ++table) {
      fetch_tile(rows_, tables_[table], step * settings_.batch, false, tiles + table * tile_size_);
    }
  }

  HWY_INLINE void prefetch(std::size_t step) const {
    for (const std::uint32_t row : run_.draws.subspan(step * settings_.batch, settings_.batch))
      prefetch_row(rows_, row);
  }

  const LinearKernelSettings& settings_;
  const Packing& packing_;
  const Rows& rows_;
  const SgdRun& run_;
  PackedRun packed_;
  AlignedDoubles masked_;
  bool prefetches_ = is_large(rows_);
  /// A column is a row of the batch.
  Seating::Table tables_[largest_narrow_batch / N] = {};
  std::size_t tile_size_;
  AlignedDoubles tiles_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
