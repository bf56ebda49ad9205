// `linear` at batch 1 with the coordinates in the lanes: for a long θ, or a constrained one.
#if defined(PERFSWEEP_KERNELS_LINEAR_WIDE) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_WIDE
#undef PERFSWEEP_KERNELS_LINEAR_WIDE
#else
#define PERFSWEEP_KERNELS_LINEAR_WIDE
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <vector>

#include "kernels/domain-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::HWY_NAMESPACE {

/// Steps up to N runs side by side, so that one vector of exponentials serves them all.
class WideBundle {
 public:
  WideBundle(const LinearShape& shape, const Layout& layout, const Rows& rows,
             std::span<const Lane> lanes)
      : shape_(shape),
        layout_(layout),
        rows_(rows),
        lanes_(lanes),
        size_(padded(shape.features())),
        moving_(shape.moving.begin(), shape.moving.end()),
        masked_(lanes.size() * size_),
        pull_(layout.size()) {
    moving_.resize(size_);
    packed_.reserve(lanes.size());
    for (const Lane& lane : lanes) packed_.emplace_back(layout, lane);
  }

  void advance(std::int64_t K, const Segment& segment) {
    const bool responds_to_theta = K == 1 && std::ranges::count(shape_.moving, 0.0) == 0;
    const std::size_t count = lanes_.size();
    const std::size_t steps = segment.gamma.size();
    const bool constrained = shape_.domain.constrained();
    Run runs[N];
    Vec products[N];
    for (Vec& product : products) product = zero();
    for (std::size_t i = 0; i < count; ++i) {
      runs[i].theta = packed_[i].theta.data();
      runs[i].direction = responds_to_theta ? runs[i].theta : &masked_[i * size_];
      mask(packed_[i].deployed, i);
    }

    Deployments deployments(K, segment);
    for (std::size_t n = 0; n < steps; ++n, deployments.next()) {
      Vec y = zero();
      for (std::size_t i = 0; i < count; ++i) {
        if (deployments.needs_copy()) packed_[i].deployed = packed_[i].theta;
        if (deployments.now() && !responds_to_theta) mask(packed_[i].theta, i);
        const Lane& lane = lanes_[i];
        prefetch(lane.draws[std::min(n + 2, steps - 1)]);
        const double label = rows_.y(lane.draws[n]);
        runs[i].x = rows_.x(lane.draws[n]).data();
        runs[i].epsilon = lane.epsilon * static_cast<double>(shape_.moves(label));
        y = hn::IfThenElse(hn::FirstN(tag, i), y, all(label));
        products[i] = product(runs[i]);
      }
      const double gamma = segment.gamma[n];
      const Vec cy = all(shape_.c) * y;
      HWY_ALIGN double weights[N];
      store(descent_slope(shape_.loss, cy * sums_of(products), constrained ? cy : cy * all(gamma)),
            weights);
      for (std::size_t i = 0; i < count; ++i) {
        if (constrained) {
          combine(runs[i], 0, weights[i], pull_.data());
          descend(shape_, layout_, packed_[i], pull_.data(), 1, gamma);
        } else {
          combine(runs[i], 1 - gamma * shape_.l2, weights[i], runs[i].theta);
        }
      }
    }
    for (std::size_t i = 0; i < count; ++i) packed_[i].unpack(layout_, lanes_[i]);
  }

 private:
  /// A run at one step, whose shifted row is x − ε · direction.
  struct Run {
    double* theta;
    const double* direction;
    const double* x;
    double epsilon;

    HWY_INLINE Vec shifted(std::size_t j) const {
      return hn::NegMulAdd(all(epsilon), load(direction + j), load(x + j));
    }
  };

  HWY_INLINE void mask(const AlignedDoubles& deployed, std::size_t lane) {
    for (std::size_t j = 0; j < size_; j += N) {
      store(load(&moving_[j]) * load(&deployed[j]), &masked_[lane * size_ + j]);
    }
  }

  /// The start of a row; the processor follows a long one by itself.
  HWY_INLINE void prefetch(std::uint32_t row) const {
    hwy::Prefetch(&rows_.y(row));
    for (std::size_t j = 0; j < std::min<std::size_t>(size_, 64); j += 8) {
      hwy::Prefetch(rows_.x(row).data() + j);
    }
  }

  /// A vector whose lanes add up to the score. The intercept has a vector to itself.
  HWY_INLINE Vec product(const Run run) const {
    Vec even = shape_.intercept ? load(run.theta + size_) : zero();
    Vec odd = zero();
    std::size_t j = 0;
    for (; j + N < size_; j += 2 * N) {
      even = hn::MulAdd(run.shifted(j), load(run.theta + j), even);
      odd = hn::MulAdd(run.shifted(j + N), load(run.theta + j + N), odd);
    }
    if (j < size_) even = hn::MulAdd(run.shifted(j), load(run.theta + j), even);
    return even + odd;
  }

  /// result = decay · θ + weight · shifted row.
  HWY_INLINE void combine(const Run run, double decay, double weight, double* result) const {
    const std::size_t size = size_;
    for (std::size_t j = 0; j < size; j += N) {
      store(hn::MulAdd(all(weight), run.shifted(j), all(decay) * load(run.theta + j)), result + j);
    }
    if (shape_.intercept) {
      const Vec first = hn::IfThenElseZero(hn::FirstN(tag, 1), all(weight));
      store(hn::MulAdd(all(decay), load(run.theta + size), first), result + size);
    }
  }

  const LinearShape& shape_;
  const Layout& layout_;
  const Rows& rows_;
  std::span<const Lane> lanes_;
  std::size_t size_;
  AlignedDoubles moving_;
  /// moving ⊙ deployed, for each lane.
  AlignedDoubles masked_;
  AlignedDoubles pull_;
  std::vector<PackedLane> packed_;
};

}  // namespace perfsweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
