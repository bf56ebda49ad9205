// One pass over θ in `linear`, for a few vectors that have a run in each lane.
#if defined(PERFSWEEP_KERNELS_LINEAR_STACK) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_STACK
#undef PERFSWEEP_KERNELS_LINEAR_STACK
#else
#define PERFSWEEP_KERNELS_LINEAR_STACK
#endif

#include "kernels/linear_update-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// What one row of the batch is to one vector of runs: three vectors, at these places.
struct Term {
  /// The margin, and then w.
  static constexpr std::size_t weight = 0;
  /// γ c y / batch.
  static constexpr std::size_t factor = N;
  /// ε, or 0 if the row does not move.
  static constexpr std::size_t epsilon = 2 * N;
  static constexpr std::size_t size = 3 * N;
};

/// Vectors of one table, which share each load of a row.
struct Stack {
  static constexpr std::size_t tallest = has_32_registers ? 4 : 2;

  std::size_t height;
  /// Where its table's tile lies among those of a draw.
  std::size_t tile;
  /// θ and p: for each parameter, `height` vectors.
  double* theta;
  double* masked;
  const double* epsilon;
  /// Those of the batch's first row.
  double* terms;
};

/// A pass adds a row of the last step to θ, scores a row of this step, or does both.
struct Pass {
  struct Row {
    const double* tiles;
    /// How far its terms lie after the first row's.
    std::size_t offset;
  };

  std::size_t parameters;
  /// How far the terms of two rows lie apart, and those of the whole batch reach.
  std::size_t row_terms, batch_terms;
  double c, lowest_moving_label;
  double decay = 1;
  /// γ / batch.
  double rate = 0;
  Row added = {}, scored = {};
};

/// With p = moving ⊙ deployed, a step is
///   θ ← decay · θ − (Σ w ε) p + Σ w x,   where w = −(γ / batch) c y φ′(c y ⟨x − ε p, θ⟩).
/// The batch's first row brings the decay and the whole term in p, while θ is still the old one.
/// `Single` says that it is the only row. Inlined in a loop, this would keep its addresses in
/// vector registers, and wait for them.
template <bool RespondsToTheta, bool Updates, bool Scores, bool Single, std::size_t Height>
HWY_NOINLINE void pass_over(const Pass& p, const Stack& stack) {
  const double* added_tile = Updates ? p.added.tiles + stack.tile : nullptr;
  const double* scored_tile = Scores ? p.scored.tiles + stack.tile : nullptr;
  double* const first_terms = stack.terms;
  const bool adds_first = Single || p.added.offset == 0;
  const Vec decay = all(adds_first ? p.decay : 1);
  Vec weight[Height];
  Vec of_direction[Height];
  Vec epsilon[Height];
  Vec score[Height];
  if constexpr (Updates) {
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Height; ++v) {
      weight[v] = load(first_terms + (Single ? 0 : p.added.offset) + v * Term::size + Term::weight);
      of_direction[v] = unweighted<RespondsToTheta>(decay);
    }
    for (std::size_t at = 0; Single || (adds_first && at < p.batch_terms); at += p.row_terms) {
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < Height; ++v) {
        const double* term = first_terms + at + v * Term::size;
        of_direction[v] =
            hn::NegMulAdd(load(term + Term::weight), load(term + Term::epsilon), of_direction[v]);
      }
      if (Single) break;
    }
  }
  if constexpr (Scores) {
    const auto moves = load(scored_tile) >= all(p.lowest_moving_label);
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Height; ++v) {
      epsilon[v] = hn::IfThenElseZero(moves, load(stack.epsilon + v * N));
      score[v] = zero();
    }
  }

  double* theta = stack.theta;
  const double* masked = stack.masked;
  const std::size_t last = p.parameters * N;
  std::size_t j = 0;
  do {
    j += N;  // A tile starts with the labels.
    const Vec added_x = Updates ? load(added_tile + j) : zero();
    const Vec scored_x = Scores ? load(scored_tile + j) : zero();
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Height; ++v, theta += N, masked += N) {
      Vec value = load(theta);
      const Vec direction = RespondsToTheta ? value : load(masked);
      if constexpr (Updates) {
        value =
            updated<RespondsToTheta>(value, decay, direction, of_direction[v], added_x, weight[v]);
        store(value, theta);
      }
      if constexpr (Scores) {
        const Vec shifted =
            hn::NegMulAdd(epsilon[v], RespondsToTheta ? value : direction, scored_x);
        score[v] = hn::MulAdd(shifted, value, score[v]);
      }
    }
  } while (j != last);

  if constexpr (Scores) {
    double* term = first_terms + (Single ? 0 : p.scored.offset);
    const Vec cy = all(p.c) * load(scored_tile);
    const Vec factor = cy * all(p.rate);
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Height; ++v, term += Term::size) {
      store(cy * score[v], term + Term::weight);
      store(factor, term + Term::factor);
      store(epsilon[v], term + Term::epsilon);
    }
  }
}

template <bool RespondsToTheta, bool Updates, bool Scores, bool Single,
          std::size_t Height = Stack::tallest>
HWY_INLINE void pass_over_any(const Pass& p, const Stack& stack) {
  if constexpr (Height > 1) {
    if (stack.height < Height)
      return pass_over_any<RespondsToTheta, Updates, Scores, Single, Height - 1>(p, stack);
  }
  pass_over<RespondsToTheta, Updates, Scores, Single, Height>(p, stack);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
