// The oracle of `linear` for a short θ and a small batch, with a run in each lane.
#if defined(PERFSWEEP_KERNELS_LINEAR_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_LANES
#undef PERFSWEEP_KERNELS_LINEAR_LANES
#else
#define PERFSWEEP_KERNELS_LINEAR_LANES
#endif

#include <vector>

#include "kernels/lane_sums.hpp"
#include "kernels/linear_tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// For each row of the batch, with the shifted row s = x − ε · moving ⊙ deployed and the margin
/// u = c y ⟨s, θ⟩, the mean gradient gains c y φ′(u) s / batch. Each stage goes through all the
/// vectors of runs before the next, so that their chains overlap.
template <class Real>
class LinearLanes final : public LaneSums {
 public:
  LinearLanes(const LinearKernelSettings& settings, const Rows& rows, std::span<const RunKey> runs)
      : settings_(settings),
        rows_(rows),
        runs_(runs.size()),
        lanes_(padded<Real>(runs.size())),
        tile_size_(tile_size<Real>(settings.features)),
        moving_(settings.moving.begin(), settings.moving.end()),
        epsilon_(lanes_),
        labels_(lanes_),
        margins_(lanes_),
        losses_(lanes_),
        shifted_(lanes_ / N * tile_size_) {
    for (std::size_t run = 0; run < runs_; ++run) epsilon_[run] = runs[run].epsilon;
    for (std::size_t run = 0; run < runs_; run += N)
      one_seed_.push_back(runs[run].seed == runs[std::min(run + N, runs_) - 1].seed ? 1 : 0);
  }

  std::size_t lanes() const override { return lanes_; }

  void mean(const double* theta, const double* deployed, const Batch& batch, double* gradient,
            double* loss) override {
    const double share = 1 / static_cast<double>(batch.count);
    if (gradient == nullptr) start_loss(theta, loss);
    for (std::size_t i = 0; i < batch.count; ++i) {
      const bool plain = deployed == theta && every_feature_moves_;
      plain ? score<true>(theta, deployed, batch.rows, batch.first + i)
            : score<false>(theta, deployed, batch.rows, batch.first + i);
      if (gradient == nullptr) {
        find_losses(settings_.loss, margins_.data(), lanes_ / N, losses_.data());
        for (std::size_t lane = 0; lane < lanes_; ++lane) loss[lane] += share * losses_[lane];
        continue;
      }
      descent_slopes(settings_.loss, margins_.data(), lanes_ / N);
      // The first row adds to the regulariser's gradient, and the others to the sum so far.
      const double l2_of_intercept = settings_.free_intercept ? 0 : settings_.l2;
      i == 0 ? add_gradient(share, theta, settings_.l2, l2_of_intercept, gradient)
             : add_gradient(share, gradient, 1, 1, gradient);
    }
  }

 private:
  using Vec = VecOf<Real>;
  static constexpr std::size_t N = lanes_of<Real>;

  /// Keeps the shifted rows, the labels and the margins. `Plain` says that the rows respond to θ
  /// itself at every feature, which gives the same bits with fewer loads.
  template <bool Plain>
  HWY_NOINLINE void score(const double* theta, const double* deployed,
                          const std::uint32_t* const* draws, std::size_t draw) {
    for (std::size_t lane = 0; lane < lanes_; lane += N) {
      const auto row_of = [=, last = runs_ - 1](std::size_t i) {
        return draws[std::min(lane + i, last)][draw];
      };
      Real* const tile = &shifted_[lane / N * tile_size_];
      one_seed_[lane / N] != 0 ? spread_row(rows_, row_of(0), tile, &labels_[lane])
                               : fetch_tile(rows_, row_of, tile, &labels_[lane]);
    }
    const std::size_t lanes = lanes_, features = settings_.features;
    const Real* const moving = moving_.data();
    const Vec c = all<Real>(settings_.c * margin_scale(settings_.loss));
    const Vec lowest_moving_label = all<Real>(settings_.lowest_moving_label());
    for (std::size_t lane = 0; lane < lanes; lane += N) {
      const Vec y = load(&labels_[lane]);
      const Vec epsilon = hn::IfThenElseZero(y >= lowest_moving_label, load(&epsilon_[lane]));
      Real* shifted = &shifted_[lane / N * tile_size_];
      Vec sum = settings_.intercept ? load_rounded(tag<Real>, theta + features * lanes + lane)
                                    : zero<Real>();
      for (std::size_t j = 0, at = lane; j < features; ++j, at += lanes, shifted += N) {
        const Vec value = load_rounded(tag<Real>, theta + at);
        const Vec direction =
            Plain ? value : all<Real>(moving[j]) * load_rounded(tag<Real>, deployed + at);
        const Vec s = hn::NegMulAdd(epsilon, direction, load(shifted));
        sum = hn::MulAdd(s, value, sum);
        store(s, shifted);
      }
      store(c * y * sum, &margins_[lane]);
    }
  }

  /// gradient = keep · base + c y φ′(u) s / batch, in float64.
  HWY_NOINLINE void add_gradient(double share, const double* base, double keep,
                                 double keep_intercept, double* gradient) const {
    constexpr std::size_t width = lanes_of<double>;
    const std::size_t lanes = lanes_, end = settings_.features * lanes;
    const auto factor = all<double>(settings_.c * share);
    for (std::size_t lane = 0; lane < lanes; lane += width) {
      const auto w = factor * load_widened(&labels_[lane]) * load_widened(&margins_[lane]);
      const Real* shifted = &shifted_[lane / N * tile_size_ + lane % N];
      std::size_t at = lane;
      for (; at < end; at += lanes, shifted += N)
        store(hn::NegMulAdd(w, load_widened(shifted), all<double>(keep) * load(base + at)),
              gradient + at);
      if (settings_.intercept)
        store(all<double>(keep_intercept) * load(base + at) - w, gradient + at);
    }
  }

  void start_loss(const double* theta, double* loss) const {
    const std::size_t regularised =
        settings_.features + (settings_.intercept && !settings_.free_intercept ? 1 : 0);
    for (std::size_t lane = 0; lane < lanes_; lane += lanes_of<double>) {
      auto squares = zero<double>();
      for (std::size_t at = lane; at < regularised * lanes_; at += lanes_)
        squares = hn::MulAdd(load(theta + at), load(theta + at), squares);
      store(all<double>(settings_.l2 / 2) * squares, loss + lane);
    }
  }

  const LinearKernelSettings& settings_;
  const Rows& rows_;
  std::size_t runs_, lanes_, tile_size_;
  bool every_feature_moves_ = settings_.responds_to_theta(1);
  Aligned<Real> moving_, epsilon_, labels_, margins_, losses_;
  /// A tile for each vector.
  Aligned<Real> shifted_;
  /// For each vector, whether its runs draw the same rows.
  std::vector<char> one_seed_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
