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
  WideBundle(const LinearKernelSettings& settings, const Packing& packing, const Rows& rows,
             std::span<const SgdRun> runs)
      : settings_(settings),
        packing_(packing),
        rows_(rows),
        runs_(runs),
        size_(padded(settings.features)),
        masked_(runs.size() * size_),
        negative_gradient_(packing.size()) {
    packed_.reserve(runs.size());
    for (const SgdRun& run : runs) packed_.emplace_back(packing, run);
  }

  void advance(const Segment& segment) {
    if (segment.gamma.empty()) return;
    const bool alone = runs_.size() == 1;
    if (settings_.responds_to_theta(segment.K)) {
      alone ? take_steps<true, true>(segment) : take_steps<true, false>(segment);
    } else {
      alone ? take_steps<false, true>(segment) : take_steps<false, false>(segment);
    }
    for (std::size_t i = 0; i < runs_.size(); ++i) packed_[i].unpack(packing_, runs_[i]);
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
  void take_steps(const Segment& segment) {
    const std::size_t count = Alone ? 1 : runs_.size();
    const std::size_t steps = segment.gamma.size();
    const bool constrained = settings_.domain.constrained();
    Row rows[N] = {};
    Vec products[N];
    Vec slopes = zero();
    HWY_ALIGN double weights[N] = {};
    for (Vec& product : products) product = zero();
    for (std::size_t i = 0; i < count; ++i) mask(packed_[i].deployed, i);

    Deployments deployments(segment);
    for (std::size_t n = 0; n <= steps; ++n, deployments.next()) {
      const bool masks = deployments.now() && !RespondsToTheta;
      const bool fused = n > 0 && n < steps && !constrained && !masks && !deployments.needs_copy();
      const double last_gamma = n > 0 ? segment.gamma[n - 1] : 0;
      Vec y = zero();
      for (std::size_t i = 0; i < count; ++i) {
        const Update update{rows[i], constrained ? 0 : 1 - last_gamma * settings_.l2,
                            Alone ? slopes : all(weights[i]),
                            constrained ? negative_gradient_.data() : packed_[i].theta.data()};
        if (n > 0 && !fused) {
          pass<RespondsToTheta, true, false>(i, update, {});
          if (constrained)
            descend(settings_.domain, settings_.l2, packing_, packed_[i], negative_gradient_.data(),
                    1, last_gamma);
        }
        if (n == steps) continue;
        if (deployments.needs_copy()) packed_[i].deployed = packed_[i].theta;
        if (masks) mask(packed_[i].theta, i);
        const SgdRun& run = runs_[i];
        if (prefetches_) prefetch_row(rows_, run.draws[std::min(n + 2, steps - 1)]);
        const double label = rows_.y(run.draws[n]);
        y = hn::IfThenElse(hn::FirstN(tag, i), y, all(label));
        rows[i] = {rows_.x(run.draws[n]).data(),
                   run.epsilon * static_cast<double>(settings_.moves(label))};
        products[i] = fused ? pass<RespondsToTheta, true, true>(i, update, rows[i])
                            : pass<RespondsToTheta, false, true>(i, update, rows[i]);
      }
      if (n == steps) break;
      const Vec cy = all(settings_.c) * y;
      const Vec factor = constrained ? cy : cy * all(segment.gamma[n]);
      slopes =
          descent_slope(settings_.loss,
                        cy * (Alone ? sum_in_every_lane(products[0]) : sums_of(products)), factor);
      if (!Alone) store(slopes, weights);
    }
  }

  HWY_INLINE void mask(const AlignedDoubles& deployed, std::size_t run) {
    for (std::size_t j = 0; j < size_; j += N) {
      store(load(&settings_.moving[j]) * load(&deployed[j]), &masked_[run * size_ + j]);
    }
  }

  /// Makes the update, and then gives a vector whose lanes add up to the next row's score.
  template <bool RespondsToTheta, bool Updates, bool Scores>
  HWY_INLINE Vec pass(std::size_t run, const Update update, const Row next) {
    const std::size_t size = size_;
    const double* theta = packed_[run].theta.data();
    const double* masked = &masked_[run * size];
    const Vec decay = all(update.decay);
    const Vec weight = update.weight;
    const Vec of_direction =
        hn::NegMulAdd(weight, all(update.row.epsilon), unweighted<RespondsToTheta>(decay));
    Vec even = zero();
    Vec odd = zero();
    if (settings_.intercept) {  // It has a vector to itself.
      odd = load(theta + size);
      if constexpr (Updates) {
        odd = hn::MulAdd(decay, odd, in_first_lane(weight));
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

  const LinearKernelSettings& settings_;
  const Packing& packing_;
  const Rows& rows_;
  std::span<const SgdRun> runs_;
  std::size_t size_;
  bool prefetches_ = is_large(rows_);
  /// moving ⊙ deployed, for each lane.
  AlignedDoubles masked_;
  AlignedDoubles negative_gradient_;
  std::vector<PackedRun> packed_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
