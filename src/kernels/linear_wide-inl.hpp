// `linear` at batch 1 with the coordinates in the lanes: for a long θ, or a constrained one.
#if defined(PERFSWEEP_KERNELS_LINEAR_WIDE) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_WIDE
#undef PERFSWEEP_KERNELS_LINEAR_WIDE
#else
#define PERFSWEEP_KERNELS_LINEAR_WIDE
#endif

#include <algorithm>
#include <vector>

#include "kernels/domain-inl.hpp"
#include "kernels/linear_update-inl.hpp"
#include "kernels/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// Steps up to N runs side by side, so that one vector of exponentials serves them all.
class WideBundle {
 public:
  WideBundle(const LinearShape& shape, const Packing& packing, const Rows& rows,
             std::span<const Lane> lanes)
      : shape_(shape),
        packing_(packing),
        rows_(rows),
        lanes_(lanes),
        size_(padded(shape.features)),
        masked_(lanes.size() * size_),
        pull_(packing.size()) {
    packed_.reserve(lanes.size());
    for (const Lane& lane : lanes) packed_.emplace_back(packing, lane);
  }

  void advance(std::int64_t K, const Segment& segment) {
    if (segment.gamma.empty()) return;
    const bool alone = lanes_.size() == 1;
    if (shape_.responds_to_theta(K)) {
      alone ? take_steps<true, true>(K, segment) : take_steps<true, false>(K, segment);
    } else {
      alone ? take_steps<false, true>(K, segment) : take_steps<false, false>(K, segment);
    }
    for (std::size_t i = 0; i < lanes_.size(); ++i) packed_[i].unpack(packing_, lanes_[i]);
  }

 private:
  /// A drawn row, which responds with x − ε · direction.
  struct Row {
    const double* x;
    double epsilon;
  };

  /// result = decay · θ + weight · shifted row.
  struct Update {
    Row row;
    double decay;
    Vec weight;
    double* result;
  };

  /// Where nothing comes between a step's update and the next step's score, one pass over θ does
  /// both, with the same arithmetic. A run that is alone has its score and weight in every lane of
  /// a register, which spares it two trips through memory at each step.
  template <bool RespondsToTheta, bool Alone>
  void take_steps(std::int64_t K, const Segment& segment) {
    const std::size_t count = Alone ? 1 : lanes_.size();
    const std::size_t steps = segment.gamma.size();
    const bool constrained = shape_.domain.constrained();
    Row rows[N] = {};
    Vec products[N];
    Vec slopes = zero();
    HWY_ALIGN double weights[N] = {};
    for (Vec& product : products) product = zero();
    for (std::size_t i = 0; i < count; ++i) mask(packed_[i].deployed, i);

    Deployments deployments(K, segment);
    for (std::size_t n = 0; n <= steps; ++n, deployments.next()) {
      const bool masks = deployments.now() && !RespondsToTheta;
      const bool fused = n > 0 && n < steps && !constrained && !masks && !deployments.needs_copy();
      const double last_gamma = n > 0 ? segment.gamma[n - 1] : 0;
      Vec y = zero();
      for (std::size_t i = 0; i < count; ++i) {
        const Update update{rows[i], constrained ? 0 : 1 - last_gamma * shape_.l2,
                            Alone ? slopes : all(weights[i]),
                            constrained ? pull_.data() : packed_[i].theta.data()};
        if (n > 0 && !fused) {
          pass<RespondsToTheta, true, false>(i, update, {});
          if (constrained) descend(shape_, packing_, packed_[i], pull_.data(), 1, last_gamma);
        }
        if (n == steps) continue;
        if (deployments.needs_copy()) packed_[i].deployed = packed_[i].theta;
        if (masks) mask(packed_[i].theta, i);
        const Lane& lane = lanes_[i];
        if (prefetches_) prefetch_row(rows_, lane.draws[std::min(n + 2, steps - 1)]);
        const double label = rows_.y(lane.draws[n]);
        y = hn::IfThenElse(hn::FirstN(tag, i), y, all(label));
        rows[i] = {rows_.x(lane.draws[n]).data(),
                   lane.epsilon * static_cast<double>(shape_.moves(label))};
        products[i] = fused ? pass<RespondsToTheta, true, true>(i, update, rows[i])
                            : pass<RespondsToTheta, false, true>(i, update, rows[i]);
      }
      if (n == steps) break;
      const Vec cy = all(shape_.c) * y;
      const Vec factor = constrained ? cy : cy * all(segment.gamma[n]);
      slopes = descent_slope(
          shape_.loss, cy * (Alone ? sum_in_every_lane(products[0]) : sums_of(products)), factor);
      if (!Alone) store(slopes, weights);
    }
  }

  HWY_INLINE void mask(const AlignedDoubles& deployed, std::size_t lane) {
    for (std::size_t j = 0; j < size_; j += N) {
      store(load(&shape_.moving[j]) * load(&deployed[j]), &masked_[lane * size_ + j]);
    }
  }

  /// Makes the update, and then gives a vector whose lanes add up to the next row's score.
  template <bool RespondsToTheta, bool Updates, bool Scores>
  HWY_INLINE Vec pass(std::size_t lane, const Update update, const Row next) {
    const std::size_t size = size_;
    const double* theta = packed_[lane].theta.data();
    const double* masked = &masked_[lane * size];
    const Vec decay = all(update.decay);
    const Vec weight = update.weight;
    const Vec of_direction =
        hn::NegMulAdd(weight, all(update.row.epsilon), unweighted<RespondsToTheta>(decay));
    Vec even = zero();
    Vec odd = zero();
    if (shape_.intercept) {  // It has a vector to itself.
      odd = load(theta + size);
      if constexpr (Updates) {
        odd = hn::MulAdd(decay, odd, hn::IfThenElseZero(hn::FirstN(tag, 1), weight));
        store(odd, update.result + size);
      }
    }
    for (std::size_t j = 0; j < size; j += N) {
      Vec value = load(theta + j);
      const Vec direction = RespondsToTheta ? value : load(masked + j);
      if constexpr (Updates) {
        value = updated<RespondsToTheta>(value, decay, direction, of_direction,
                                         load(update.row.x + j), weight);
        store(value, update.result + j);
      }
      if constexpr (Scores) {
        const Vec shifted =
            hn::NegMulAdd(all(next.epsilon), RespondsToTheta ? value : direction, load(next.x + j));
        const Vec sum = hn::MulAdd(shifted, value, even);
        even = odd;
        odd = sum;
      }
    }
    return even + odd;
  }

  const LinearShape& shape_;
  const Packing& packing_;
  const Rows& rows_;
  std::span<const Lane> lanes_;
  std::size_t size_;
  bool prefetches_ = is_large(rows_);
  /// moving ⊙ deployed, for each lane.
  AlignedDoubles masked_;
  AlignedDoubles pull_;
  std::vector<PackedLane> packed_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
