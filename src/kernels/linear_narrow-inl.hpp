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

#include "kernels/linear_stack-inl.hpp"
#include "kernels/linear_tiles-inl.hpp"
#include "kernels/math-inl.hpp"
#include "kernels/packing.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// One run's step is a chain of dependent operations, so each stage is done for all vectors of
/// runs before the next, and the chains overlap. A step is so short that working out which
/// vectors and rows come next would take a fifth of it. So the constructor lists that work once,
/// as Stacks of vectors and as Turns, and each step only walks the lists.
class NarrowBundle {
 public:
  NarrowBundle(const LinearKernelSettings& settings, const Rows& rows, std::span<const SgdRun> runs)
      : settings_(settings),
        rows_(rows),
        runs_(runs),
        seating_(seat(runs, N)),
        parameters_(settings.features + (settings.intercept ? 1 : 0)),
        draw_size_(seating_.tables.size() * tile_size(settings.features)),
        epsilon_(seating_.vectors * N),
        theta_(epsilon_.size() * parameters_),
        deployed_(theta_.size()),
        masked_(theta_.size()),
        terms_(settings.batch * seating_.vectors * Term::size),
        tiles_(3 * settings.batch * draw_size_) {
    list_stacks();
    list_turns();
    for (std::size_t i = 0; i < runs.size(); ++i)
      epsilon_[seating_.seat_of_run[i]] = runs[i].epsilon;
    for_each_parameter([this](const SgdRun& run, std::size_t j, std::size_t place) {
      theta_[place] = run.theta[j];
      deployed_[place] = run.deployed[j];
    });
  }

  void advance(const Segment& segment) {
    if (segment.gamma.empty()) return;
    const bool single = settings_.batch == 1;
    if (settings_.responds_to_theta(segment.K) && !settings_.intercept) {
      single ? take_steps<true, true>(segment) : take_steps<true, false>(segment);
    } else {
      single ? take_steps<false, true>(segment) : take_steps<false, false>(segment);
    }
    for_each_parameter([this](const SgdRun& run, std::size_t j, std::size_t place) {
      run.theta[j] = theta_[place];
      run.deployed[j] = deployed_[place];
    });
  }

 private:
  /// Turning margins into weights waits for the arithmetic units, and fetching the next step's rows
  /// waits for the cache. So they take turns, and each fills the other's gaps.
  struct Turn {
    /// `overlapped_slopes` terms to weigh, or else one, or none.
    double* terms;
    std::size_t term_count;
    /// The table, if any, for which to fetch this row of the batch, and where its tile lies.
    const Seating::Table* table = nullptr;
    std::size_t row = 0, tile = 0;
  };

  void list_stacks() {
    std::size_t vector = 0;
    for (std::size_t table = 0; table < seating_.tables.size(); ++table) {
      const std::size_t end = vector + seating_.tables[table].vectors;
      for (; vector < end; vector += stacks_.back().height) {
        const std::size_t place = vector * N * parameters_;
        stacks_.push_back({std::min(Stack::tallest, end - vector),
                           table * tile_size(settings_.features), &theta_[place], &masked_[place],
                           &epsilon_[vector * N], &terms_[vector * Term::size]});
      }
    }
  }

  /// Spreads the tiles evenly among the terms.
  void list_turns() {
    const std::size_t tables = seating_.tables.size();
    const std::size_t terms = settings_.batch * seating_.vectors;
    for (std::size_t term = 0, tile = 0; term < terms;) {
      const std::size_t count = term + overlapped_slopes <= terms ? overlapped_slopes : 1;
      turns_.push_back({&terms_[term * Term::size], count});
      for (term += count; tile * seating_.vectors < term * tables; ++tile) {
        Turn& turn = turns_.back().table == nullptr ? turns_.back() : turns_.emplace_back();
        turn.table = &seating_.tables[tile % tables];
        turn.row = tile / tables;
        turn.tile = tile * tile_size(settings_.features);
      }
    }
  }

  /// Calls visit(lane, parameter, its place in theta_).
  template <class Visit>
  void for_each_parameter(const Visit& visit) const {
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      const double* seat = &epsilon_[seating_.seat_of_run[i]];
      const Stack& stack = std::ranges::upper_bound(stacks_, seat, {}, &Stack::epsilon)[-1];
      const std::size_t first = (stack.theta - theta_.data()) + (seat - stack.epsilon);
      for (std::size_t j = 0; j < parameters_; ++j)
        visit(runs_[i], j, first + j * stack.height * N);
    }
  }

  template <bool RespondsToTheta, bool Single>
  HWY_NOINLINE void take_steps(const Segment& segment) {
    const std::span<const double> gamma = segment.gamma;
    const std::size_t batch = Single ? 1 : settings_.batch;
    const std::size_t row_terms = seating_.vectors * Term::size;
    const auto row_of = [&](const double* tiles, std::size_t row) {
      return Pass::Row{tiles + row * draw_size_, row * row_terms};
    };
    Pass p{parameters_, row_terms, terms_.size(), settings_.c, settings_.lowest_moving_label()};
    double* last_tiles = tiles_.data();
    double* tiles = last_tiles + batch * draw_size_;
    double* next_tiles = tiles + batch * draw_size_;
    mask(deployed_);
    for (const Turn& turn : turns_) fetch(turn, 0, tiles);

    Deployments deployments(segment);
    for (std::size_t n = 0;; ++n, deployments.next()) {
      const bool masks = !RespondsToTheta && deployments.now();
      const bool fused = n > 0 && n < gamma.size() && !masks && !deployments.needs_copy();
      for (std::size_t row = 0; n > 0 && row < (fused ? batch - 1 : batch); ++row) {
        p.added = row_of(last_tiles, row);
        pass<RespondsToTheta, true, false>(p);
      }
      if (n == gamma.size()) return;
      p.rate = gamma[n] / static_cast<double>(batch);
      if (fused) {
        p.added = row_of(last_tiles, batch - 1);
        p.scored = row_of(tiles, 0);
        pass<RespondsToTheta, true, true, Single>(p);
      } else {
        if (deployments.needs_copy()) deployed_ = theta_;
        if (masks) mask(theta_);
      }
      for (std::size_t row = fused ? 1 : 0; row < batch; ++row) {
        p.scored = row_of(tiles, row);
        pass<RespondsToTheta, false, true>(p);
      }
      const std::size_t next_draw = std::min(n + 1, gamma.size() - 1) * batch;
      for (const Turn& turn : turns_) {
        weigh(turn);
        fetch(turn, next_draw, next_tiles);
      }
      p.decay = 1 - gamma[n] * settings_.l2;
      last_tiles = std::exchange(tiles, std::exchange(next_tiles, last_tiles));
    }
  }

  template <bool RespondsToTheta, bool Updates, bool Scores, bool Single = false>
  HWY_INLINE void pass(const Pass& p) const {
    for (const Stack& stack : stacks_)
      pass_over_any<RespondsToTheta, Updates, Scores, Single>(p, stack);
  }

  HWY_INLINE void weigh(const Turn& turn) const {
    if (turn.term_count == overlapped_slopes) {
      descent_slopes_of_few<overlapped_slopes, Term::size>(settings_.loss, turn.terms,
                                                           turn.terms + Term::factor);
    } else if (turn.term_count == 1) {
      descent_slopes_of_few<1>(settings_.loss, turn.terms, turn.terms + Term::factor);
    }
  }

  HWY_INLINE void fetch(const Turn& turn, std::size_t first_draw, double* tiles) const {
    if (turn.table == nullptr) return;
    const std::size_t draw = first_draw + turn.row;
    if (prefetches_)
      prefetch_tile(rows_, *turn.table, std::min(draw + 4, runs_[0].draws.size() - 1));
    fetch_tile(rows_, *turn.table, draw, settings_.intercept, tiles + turn.tile);
  }

  /// masked = moving ⊙ deployed; it stays 0 at the intercept.
  HWY_NOINLINE void mask(const AlignedDoubles& deployed) {
    for (const Stack& stack : stacks_) {
      const double* from = &deployed[stack.theta - theta_.data()];
      double* to = stack.masked;
      const std::size_t height = stack.height;
      for (const double moving : std::span(settings_.moving).first(settings_.features)) {
        for (std::size_t v = 0; v < height; ++v, from += N, to += N)
          store(all(moving) * load(from), to);
      }
    }
  }

  const LinearKernelSettings& settings_;
  const Rows& rows_;
  std::span<const SgdRun> runs_;
  Seating seating_;
  /// draw_size_ is the doubles in one draw's tiles.
  std::size_t parameters_, draw_size_;
  bool prefetches_ = is_large(rows_);
  AlignedDoubles epsilon_, theta_, deployed_, masked_;
  /// For each row of the batch, a Term for each vector.
  AlignedDoubles terms_;
  /// The last step's, this step's and the next step's, in rotation.
  AlignedDoubles tiles_;
  std::vector<Stack> stacks_;
  std::vector<Turn> turns_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
