// The oracle of `linear` for a short θ and a small batch, with a run in each lane.
#if defined(PERFSWEEP_KERNELS_LINEAR_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_LANES
#undef PERFSWEEP_KERNELS_LINEAR_LANES
#else
#define PERFSWEEP_KERNELS_LINEAR_LANES
#endif

#include "kernels/lane_sums.hpp"
#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// For each row of the batch, with the shifted row s = x − ε · moving ⊙ deployed and the margin
/// u = c y ⟨s, θ⟩, the mean gradient gains c y φ′(u) s / batch.
class LinearLanes final : public LaneSums {
 public:
  LinearLanes(const LinearKernelSettings& settings, const Rows& rows, std::span<const RunKey> runs)
      : settings_(settings),
        rows_(rows),
        runs_(runs.size()),
        lanes_(padded(runs.size())),
        epsilon_(lanes_),
        shifted_((padded(settings.features) + 1) * lanes_),
        margins_(lanes_),
        factors_(lanes_) {
    for (std::size_t run = 0; run < runs_; ++run) epsilon_[run] = runs[run].epsilon;
    for (std::size_t run = 0; run < runs_; run += N) {
      one_seed_.push_back(runs[run].seed == runs[std::min(run + N, runs_) - 1].seed ? 1 : 0);
    }
  }

  std::size_t lanes() const override { return lanes_; }

  void mean(const double* theta, const double* deployed, const Batch& batch, double* gradient,
            double* loss) override {
    const double share = 1 / static_cast<double>(batch.count);
    if (gradient == nullptr) start_loss(theta, loss);
    for (std::size_t i = 0; i < batch.count; ++i) {
      score({theta, deployed, batch.rows, batch.first + i, share});
      if (gradient == nullptr) {
        add_loss(share, loss);
        continue;
      }
      descent_slopes_of_many(settings_.loss, margins_.data(), factors_.data(), lanes_ / N, nullptr);
      // The first row adds to the regulariser's gradient, and the others to the sum so far.
      add_gradient(i == 0 ? theta : gradient, i == 0 ? settings_.l2 : 1,
                   i > 0                      ? 1
                   : settings_.free_intercept ? 0
                                              : settings_.l2,
                   gradient);
    }
  }

 private:
  /// Several vectors of runs go through each loop together, so that their sums overlap.
  static constexpr std::size_t widest = 4;

  struct Draw {
    const double *theta, *deployed;
    const std::uint32_t* const* rows;
    std::size_t number;
    double share;
  };

  /// Keeps the shifted rows, the margins and the factors c y / batch of the runs from `lane` on.
  template <std::size_t Width = widest>
  HWY_INLINE void score(const Draw& draw, std::size_t lane = 0) {
    for (; lane + Width * N <= lanes_; lane += Width * N) {
      bool shared = true;
      for (std::size_t first = lane; first < lane + Width * N; first += N)
        shared &= one_seed_[first / N] != 0;
      shared ? score_vectors<Width, true>(draw, lane) : score_vectors<Width, false>(draw, lane);
    }
    if constexpr (Width > 1) score<1>(draw, lane);
  }

  /// With `SharedRows` the runs of each vector have one seed, so a row needs no transposing.
  template <std::size_t Width, bool SharedRows>
  HWY_NOINLINE void score_vectors(const Draw& draw, std::size_t lane) {
    const std::size_t features = settings_.features;
    const std::size_t lanes = lanes_;
    const double* moving = settings_.moving.data();
    const double* theta = draw.theta + lane;
    const double* deployed = draw.deployed + lane;
    double* shifted = &shifted_[lane];
    const double* x[Width];
    Vec cy[Width];
    Vec epsilon[Width];
    Vec sum[Width];
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      const std::uint32_t row = draw.rows[lane + v * N][draw.number];
      x[v] = rows_.x(row).data();
      const Vec y = SharedRows ? all(rows_.y(row)) : transpose_rows(draw, lane + v * N);
      cy[v] = all(settings_.c) * y;
      epsilon[v] = hn::IfThenElseZero(y >= all(settings_.lowest_moving_label()),
                                      load(&epsilon_[lane + v * N]));
      sum[v] = settings_.intercept ? load(theta + features * lanes + v * N) : zero();
    }
    for (std::size_t j = 0, at = 0; j < features; ++j, at += lanes) {
      const Vec moves = all(moving[j]);
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Width; ++v) {
        const Vec given = SharedRows ? all(x[v][j]) : load(shifted + at + v * N);
        const Vec s = hn::NegMulAdd(epsilon[v] * moves, load(deployed + at + v * N), given);
        sum[v] = hn::MulAdd(s, load(theta + at + v * N), sum[v]);
        store(s, shifted + at + v * N);
      }
    }
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      store(cy[v] * sum[v], &margins_[lane + v * N]);
      store(cy[v] * all(draw.share), &factors_[lane + v * N]);
    }
  }

  /// Puts each run's row into its lane of shifted_, and gives their labels.
  HWY_INLINE Vec transpose_rows(const Draw& draw, std::size_t lane) {
    const double* x[N];
    HWY_ALIGN double labels[N];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      const std::uint32_t row = draw.rows[std::min(lane + i, runs_ - 1)][draw.number];
      x[i] = rows_.x(row).data();
      labels[i] = rows_.y(row);
    }
    copy_all_transposed(x, settings_.features, &shifted_[lane], lanes_);
    return load(labels);
  }

  /// gradient = keep · base − w s, where the margins have given way to w = −c y φ′(u) / batch.
  template <std::size_t Width = widest>
  HWY_INLINE void add_gradient(const double* base, double keep, double keep_intercept,
                               double* gradient, std::size_t lane = 0) const {
    const std::size_t lanes = lanes_;
    const std::size_t end = settings_.features * lanes;
    const double* shifted = shifted_.data();
    for (; lane + Width * N <= lanes; lane += Width * N) {
      Vec w[Width];
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Width; ++v) w[v] = load(&margins_[lane + v * N]);
      for (std::size_t at = lane; at < end; at += lanes) {
        PERFSWEEP_UNROLL
        for (std::size_t v = 0, i = at; v < Width; ++v, i += N) {
          store(hn::NegMulAdd(w[v], load(shifted + i), all(keep) * load(base + i)), gradient + i);
        }
      }
      if (!settings_.intercept) continue;
      PERFSWEEP_UNROLL
      for (std::size_t v = 0, i = end + lane; v < Width; ++v, i += N) {
        store(all(keep_intercept) * load(base + i) - w[v], gradient + i);
      }
    }
    if constexpr (Width > 1) add_gradient<1>(base, keep, keep_intercept, gradient, lane);
  }

  void start_loss(const double* theta, double* loss) const {
    const std::size_t regularised =
        settings_.features + (settings_.intercept && !settings_.free_intercept ? 1 : 0);
    for (std::size_t lane = 0; lane < lanes_; lane += N) {
      Vec squares = zero();
      for (std::size_t at = lane; at < regularised * lanes_; at += lanes_) {
        squares = hn::MulAdd(load(theta + at), load(theta + at), squares);
      }
      store(all(settings_.l2 / 2) * squares, loss + lane);
    }
  }

  void add_loss(double share, double* loss) const {
    for (std::size_t lane = 0; lane < lanes_; lane += N) {
      store(
          hn::MulAdd(all(share), loss_of(settings_.loss, load(&margins_[lane])), load(loss + lane)),
          loss + lane);
    }
  }

  const LinearKernelSettings& settings_;
  const Rows& rows_;
  std::size_t runs_, lanes_;
  AlignedDoubles epsilon_, shifted_, margins_, factors_;
  /// For each vector, whether its runs draw the same rows.
  std::vector<char> one_seed_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
