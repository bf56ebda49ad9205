// `linear` at batch 1 with the features in the lanes: for a long, unconstrained θ.
#if defined(PERFSWEEP_KERNELS_LINEAR_WIDE) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_WIDE
#undef PERFSWEEP_KERNELS_LINEAR_WIDE
#else
#define PERFSWEEP_KERNELS_LINEAR_WIDE
#endif

#include <algorithm>
#include <vector>

#include "kernels/linear_pass-inl.hpp"
#include "kernels/math-inl.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// The runs of one seed share each load of a row, and each run has a lane in the vectors of slopes.
template <class Real>
class WideBundle {
 public:
  WideBundle(const LinearKernelSettings& settings, const Rows& rows, std::span<const SgdRun> runs)
      : settings_(settings),
        rows_(rows),
        runs_(runs),
        size_(padded<Real>(settings.features)),
        theta_(runs.size() * size_),
        direction_(theta_.size()),
        moving_(size_),
        products_(padded<Real>(runs.size()) * N),
        intercepts_(padded<Real>(runs.size())),
        labels_(intercepts_),
        epsilon_(intercepts_),
        weights_(intercepts_),
        shifts_(intercepts_) {
    std::copy_n(settings.moving.begin(), settings.features, moving_.begin());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (i == 0 || runs[i].draws.data() != runs[i - 1].draws.data())
        seeds_.push_back({i, i, Aligned<Real>(is_double<Real> ? 0 : 2 * size_), moving_.data()});
      ++seeds_.back().end;
    }
  }

  void advance(const Segment& segment) {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      std::copy_n(runs_[i].theta.begin(), settings_.features, &theta_[i * size_]);
      if (settings_.intercept) intercepts_[i] = runs_[i].theta.back();
      for (std::size_t j = 0; segment.phase > 0 && j < settings_.features; ++j)
        direction_[i * size_ + j] = settings_.moving[j] * runs_[i].deployed[j];
    }
    const auto deploying = stage_for(direction_at(settings_, segment, true));
    const auto ordinary = stage_for(direction_at(settings_, segment, false));
    const std::size_t steps = segment.gamma.size();
    double last_gamma = 0;
    Deployments deployments(segment);
    for (std::size_t n = 0; n < steps; last_gamma = segment.gamma[n++], deployments.next()) {
      (this->*(deployments.now() ? deploying : ordinary))(n, last_gamma);
      if (deployments.is_last()) copy_theta_to(&SgdRun::deployed);
      weigh(segment.gamma[n]);
    }
    (this->*ordinary)(steps, last_gamma);
    copy_theta_to(&SgdRun::theta);
  }

 private:
  using Vec = VecOf<Real>;
  static constexpr std::size_t N = lanes_of<Real>;
  /// Ends the step before number n, which had the size γ, and finds the products of step n.
  using Stage = void (WideBundle::*)(std::size_t n, double gamma);

  struct Seed {
    /// Its runs.
    std::size_t first, end;
    /// For two rows in float32.
    Aligned<Real> room;
    /// The last step's row. Before the first step, any finite numbers do.
    const Real* row;
  };

  static Stage stage_for(Direction direction) {
    using enum Direction;
    constexpr Stage stages[] = {&WideBundle::score<theta>, &WideBundle::score<kept>,
                                &WideBundle::score<renewed>};
    return stages[static_cast<int>(direction)];
  }

  void copy_theta_to(std::span<double> SgdRun::*part) const {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      std::copy_n(&theta_[i * size_], settings_.features, (runs_[i].*part).begin());
      if (settings_.intercept) (runs_[i].*part).back() = intercepts_[i];
    }
  }

  template <Direction direction>
  HWY_NOINLINE void score(std::size_t n, double gamma) {
    const Vec decay = all<Real>(decay_of<Real>(gamma * settings_.l2));
    for (Seed& seed : seeds_) {
      const std::span<const std::uint32_t> draws = runs_[seed.first].draws;
      const std::uint32_t row = draws[std::min(n, draws.size() - 1)];
      if (prefetches_) prefetch_row(rows_, draws[std::min(n + 2, draws.size() - 1)]);
      const Real* const added = seed.row;
      seed.row = in_precision(rows_.x(row).data(), settings_.features,
                              is_double<Real> ? nullptr : &seed.room[n % 2 * size_]);
      pass_over<direction>(seed.first, seed.end, added, seed.row, rows_.y(row), decay);
    }
  }

  template <Direction direction, std::size_t Height = tallest_stack>
  HWY_INLINE void pass_over(std::size_t run, std::size_t end, const Real* added, const Real* scored,
                            double label, Vec decay) {
    const Real moves_at_all = settings_.moves(label) ? 1 : 0;
    for (; run + Height <= end; run += Height) {
      Move<Vec> moves[Height];
      PERFSWEEP_UNROLL
      for (std::size_t v = 0, i = run; v < Height; ++v, ++i) {
        labels_[i] = label;
        epsilon_[i] = moves_at_all * runs_[i].epsilon;
        moves[v] = {all<Real>(weights_[i]), all<Real>(shifts_[i]), all<Real>(epsilon_[i]),
                    zero<Real>()};
      }
      pass<direction, 2>(Stack<Real>{&theta_[run * size_], &direction_[run * size_], size_, size_,
                                     added, scored, moving_.data()},
                         decay, moves);
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Height; ++v) store(moves[v].score, &products_[(run + v) * N]);
    }
    if constexpr (Height > 1) pass_over<direction, 1>(run, end, added, scored, label, decay);
  }

  /// Finds each run's Move, and takes the intercept's step.
  HWY_INLINE void weigh(double gamma) {
    const Vec c = all<Real>(settings_.c * margin_scale(settings_.loss));
    for (std::size_t i = 0; i < runs_.size(); i += N) {
      const Vec score = sums_of(&products_[i * N]) + load(&intercepts_[i]);
      store(c * load(&labels_[i]) * score, &weights_[i]);
    }
    descent_slopes(settings_.loss, weights_.data(), weights_.size() / N);
    const Vec decay = all<Real>(decay_of<Real>(gamma * settings_.l2));
    for (std::size_t i = 0; i < runs_.size(); i += N) {
      const Vec weight = all<Real>(gamma * settings_.c) * load(&labels_[i]) * load(&weights_[i]);
      store(weight, &weights_[i]);
      store(weight * load(&epsilon_[i]), &shifts_[i]);
      if (settings_.intercept)
        store(decayed(load(&intercepts_[i]), decay, weight), &intercepts_[i]);
    }
  }

  const LinearKernelSettings& settings_;
  const Rows& rows_;
  std::span<const SgdRun> runs_;
  bool prefetches_ = is_large(rows_);
  std::size_t size_;
  Aligned<Real> theta_, direction_, moving_;
  /// For each run, a vector whose lanes add up to its score.
  Aligned<Real> products_;
  /// For each run, a number. Its ε is 0 while its row does not move.
  Aligned<Real> intercepts_, labels_, epsilon_, weights_, shifts_;
  std::vector<Seed> seeds_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
