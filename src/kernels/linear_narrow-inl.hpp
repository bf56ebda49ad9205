// `linear` with a run in each lane: for a short, unconstrained θ and a small batch.
#if defined(PERFSWEEP_KERNELS_LINEAR_NARROW) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_NARROW
#undef PERFSWEEP_KERNELS_LINEAR_NARROW
#else
#define PERFSWEEP_KERNELS_LINEAR_NARROW
#endif

#include <algorithm>
#include <utility>

#include "kernels/linear_pass-inl.hpp"
#include "kernels/linear_tiles-inl.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/seating.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// One run's step is a chain of dependent operations, so each stage is done for all vectors of runs
/// before the next, and the chains overlap.
template <class Real>
class NarrowBundle {
 public:
  NarrowBundle(const LinearKernelSettings& settings, const Rows& rows, std::span<const SgdRun> runs)
      : settings_(settings),
        rows_(rows),
        runs_(runs),
        seating_(seat(runs, N)),
        size_(settings.features * N),
        stride_(size_ + 2 * N),
        tile_size_(N + tile_size<Real>(settings.features)),
        batch_(settings.batch),
        theta_(seating_.vectors * stride_),
        direction_(theta_.size()),
        gradient_(batch_ == 1 ? 0 : theta_.size()),
        moving_(size_),
        zeros_(size_),
        margins_(seating_.vectors * batch_ * N),
        tiles_(seating_.tables.size() * std::max<std::size_t>(batch_, 2) * tile_size_),
        labels_(batch_ == 1 ? 0 : seating_.tables.size() * batch_ * N) {
    for (std::size_t j = 0; j < size_; ++j) moving_[j] = settings.moving[j / N];
    for (std::size_t i = 0; i < runs.size(); ++i)
      theta_[place_of(i, settings.features + 1)] = runs[i].epsilon;
  }

  void advance(const Segment& segment) {
    for_each_parameter([&](const SgdRun& run, std::size_t j, std::size_t place) {
      theta_[place] = run.theta[j];
      if (segment.phase > 0 && j < settings_.features)
        direction_[place] = settings_.moving[j] * run.deployed[j];
    });
    for (std::size_t table = 0; batch_ == 1 && table < seating_.tables.size(); ++table)
      fetch(seating_.tables[table], 0, &tiles_[2 * table * tile_size_]);
    const auto deploying = stage_for(direction_at(settings_, segment, true));
    const auto ordinary = stage_for(direction_at(settings_, segment, false));
    const std::size_t steps = segment.gamma.size();
    double last_gamma = 0;
    Deployments deployments(segment);
    for (std::size_t n = 0; n < steps; last_gamma = segment.gamma[n++], deployments.next()) {
      (this->*(deployments.now() ? deploying : ordinary))(n, last_gamma);
      if (deployments.is_last()) copy_theta_to(&SgdRun::deployed);
      descent_slopes(settings_.loss, margins_.data(), seating_.vectors * batch_);
      if (batch_ > 1) add_up_batches();
    }
    (this->*ordinary)(steps, last_gamma);
    copy_theta_to(&SgdRun::theta);
  }

 private:
  using Vec = VecOf<Real>;
  static constexpr std::size_t N = lanes_of<Real>;
  /// Ends the step before number n, which had the size γ, and finds the margins of step n.
  using Stage = void (NarrowBundle::*)(std::size_t n, double gamma);

  Stage stage_for(Direction direction) const {
    using enum Direction;
    constexpr Stage stages[][2] = {
        {&NarrowBundle::score_rows<theta>, &NarrowBundle::score_batches<theta>},
        {&NarrowBundle::score_rows<kept>, &NarrowBundle::score_batches<kept>},
        {&NarrowBundle::score_rows<renewed>, &NarrowBundle::score_batches<renewed>}};
    return stages[static_cast<int>(direction)][batch_ == 1 ? 0 : 1];
  }

  std::size_t place_of(std::size_t run, std::size_t entry) const {
    const std::size_t seat = seating_.seat_of_run[run];
    return seat / N * stride_ + entry * N + seat % N;
  }

  /// Calls visit(run, parameter, its place in theta_).
  template <class Visit>
  void for_each_parameter(const Visit& visit) const {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      for (std::size_t j = 0; j < runs_[i].theta.size(); ++j) visit(runs_[i], j, place_of(i, j));
    }
  }

  void copy_theta_to(std::span<double> SgdRun::*part) const {
    for_each_parameter([&](const SgdRun& run, std::size_t j, std::size_t place) {
      (run.*part)[j] = theta_[place];
    });
  }

  /// Past the segment's end it takes the last draw again.
  HWY_NOINLINE void fetch(const Seating::Table& table, std::size_t draw, Real* tile) const {
    for (std::size_t lane = 0; HWY_UNLIKELY(prefetches_) && lane < (table.one_seed ? 1 : N); ++lane)
      prefetch_row(rows_, table.draws[lane][std::min(draw + 4, last_draw_)]);
    const auto row_of = [&table, at = std::min(draw, last_draw_)](std::size_t lane) {
      return table.draws[lane][at];
    };
    table.one_seed ? spread_row(rows_, row_of(0), tile + N, tile)
                   : fetch_tile(rows_, row_of, tile + N, tile);
  }

  /// What all runs share in a step at batch 1, and how far the step has come among them.
  struct Cursor {
    Vec decay, weight_per_slope, margin_per_score, lowest_moving_label;
    Stack<Real> stack;
    Real* margins;
    bool has_intercept;
  };

  /// A table has two tiles, which take turns at holding the last step's rows and this step's.
  template <Direction direction>
  HWY_NOINLINE void score_rows(std::size_t n, double gamma) {
    Real* added = &tiles_[(1 - n % 2) * tile_size_];
    Cursor cursor{all<Real>(decay_of<Real>(gamma * settings_.l2)),
                  all<Real>(gamma * settings_.c),
                  all<Real>(settings_.c * margin_scale(settings_.loss)),
                  all<Real>(settings_.lowest_moving_label()),
                  {theta_.data(), direction_.data(), stride_, size_, added + N,
                   &tiles_[n % 2 * tile_size_] + N, moving_.data()},
                  margins_.data(),
                  settings_.intercept};
    for (const Seating::Table& table : seating_.tables) {
      pass_over<direction>(table.vectors, cursor);
      fetch(table, n + 1, added);
      cursor.stack.added = (added += 2 * tile_size_) + N;
      cursor.stack.scored += 2 * tile_size_;
    }
  }

  template <Direction direction, std::size_t Height = 4>
  HWY_INLINE static void pass_over(std::size_t vectors, Cursor& cursor) {
    for (; vectors >= Height; vectors -= Height) pass_over_stack<direction, Height>(cursor);
    if constexpr (Height > 1) pass_over<direction, Height / 2>(vectors, cursor);
  }

  /// Inlined in a loop, this would compute more addresses ahead than there are registers for.
  template <Direction direction, std::size_t Height>
  HWY_NOINLINE static void pass_over_stack(Cursor& cursor) {
    const Stack<Real> stack = cursor.stack;
    Real* const margins = cursor.margins;
    const Vec added_y = load(stack.added - N), scored_y = load(stack.scored - N);
    const Vec weight_per_slope = cursor.weight_per_slope * added_y;
    const auto added_moves = added_y >= cursor.lowest_moving_label;
    const auto scored_moves = scored_y >= cursor.lowest_moving_label;
    Move<Vec> moves[Height];
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Height; ++v) {
      const Vec epsilon = load(stack.theta + v * stack.stride + stack.size + N);
      const Vec weight = weight_per_slope * load(margins + v * N);
      moves[v] = {weight, weight * hn::IfThenElseZero(added_moves, epsilon),
                  hn::IfThenElseZero(scored_moves, epsilon), zero<Real>()};
    }
    if (cursor.has_intercept) {
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Height; ++v) {
        Real* const intercept = stack.theta + v * stack.stride + stack.size;
        store(moves[v].score = decayed(load(intercept), cursor.decay, moves[v].weight), intercept);
      }
    }
    pass<direction, 1>(stack, cursor.decay, moves);
    const Vec margin_per_score = cursor.margin_per_score * load(stack.scored - N);
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Height; ++v)
      store(margin_per_score * moves[v].score, margins + v * N);
    cursor.stack.theta += Height * stack.stride;
    cursor.stack.direction += Height * stack.stride;
    cursor.margins += Height * N;
  }

  Tiles<Real> batch_of(std::size_t table) const {
    return {&tiles_[table * batch_ * tile_size_ + N], batch_, tile_size_, size_};
  }

  /// The pass adds the last batch's Σ w x as if it were one row. By scoring a row of zeros it finds
  /// −ε ⟨p, θ⟩, which is the part of the score that all movers share.
  template <Direction direction>
  HWY_NOINLINE void score_batches(std::size_t n, double gamma) {
    const Vec rate = all<Real>(gamma * settings_.c / static_cast<double>(batch_));
    const Vec decay = all<Real>(decay_of<Real>(gamma * settings_.l2));
    for (std::size_t table = 0, vector = 0; table < seating_.tables.size(); ++table) {
      for (std::size_t row = 0, tile = table * batch_; row < batch_; ++row, ++tile)
        fetch(seating_.tables[table], n * batch_ + row, &tiles_[tile * tile_size_]);
      for (std::size_t tile = table * batch_; tile < (table + 1) * batch_; ++tile)
        store(load(&tiles_[tile * tile_size_]), &labels_[tile * N]);
      for (const std::size_t end = vector + seating_.tables[table].vectors; vector < end;
           ++vector) {
        Real* const theta = &theta_[vector * stride_];
        const Real* const gradient = &gradient_[vector * stride_];
        const Vec epsilon = load(theta + size_ + N);
        Move<Vec> move[] = {
            {rate, rate * load(gradient + size_ + N) * epsilon, epsilon, zero<Real>()}};
        pass<direction, 1>(Stack<Real>{theta, &direction_[vector * stride_], stride_, size_,
                                       gradient, zeros_.data(), moving_.data()},
                           decay, move);
        if (settings_.intercept)
          store(decayed(load(theta + size_), decay, rate * load(gradient + size_)), theta + size_);
        Real* const margins = &margins_[vector * batch_ * N];
        score_tiles(batch_of(table), theta, margins);
        find_margins(settings_, load(theta + size_), move[0].score, &labels_[table * batch_ * N],
                     batch_, margins, margins);
      }
    }
  }

  HWY_NOINLINE void add_up_batches() {
    std::ranges::fill(gradient_, 0);
    for (std::size_t table = 0, vector = 0; table < seating_.tables.size(); ++table) {
      for (const std::size_t end = vector + seating_.tables[table].vectors; vector < end;
           ++vector) {
        Real* const gradient = &gradient_[vector * stride_];
        Real* const slopes = &margins_[vector * batch_ * N];
        const Weights<Vec> weights = weigh(settings_, &labels_[table * batch_ * N], batch_, slopes);
        add_tiles(batch_of(table), slopes, gradient);
        store(weights.of_all, gradient + size_);
        store(weights.of_movers, gradient + size_ + N);
      }
    }
  }

  const LinearKernelSettings& settings_;
  const Rows& rows_;
  std::span<const SgdRun> runs_;
  Seating seating_;
  bool prefetches_ = is_large(rows_);
  std::size_t last_draw_ = runs_[0].draws.size() - 1;
  /// The numbers of one vector of runs in its features, and with the intercept and ε that follow.
  std::size_t size_, stride_;
  std::size_t tile_size_, batch_;
  Aligned<Real> theta_, direction_;
  /// For each vector at a batch above 1: Σ w x, and then the two Weights.
  Aligned<Real> gradient_;
  Aligned<Real> moving_, zeros_;
  /// For each vector and each row of its batch: the margin, and then −φ′(u).
  Aligned<Real> margins_;
  /// Each tile starts with its labels. For a batch, those are also kept side by side.
  Aligned<Real> tiles_, labels_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
