// One pass over θ in `linear`, which ends one step and begins the next.
#if defined(PERFSWEEP_KERNELS_LINEAR_PASS) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_PASS
#undef PERFSWEEP_KERNELS_LINEAR_PASS
#else
#define PERFSWEEP_KERNELS_LINEAR_PASS
#endif

#include "core/timetable.hpp"
#include "kernels/settings.hpp"
#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// A row x responds with x − ε p, where the direction p is the deployed model at the features that
/// move, and 0 at the others.
enum class Direction {
  /// Every step is a deployment and every feature moves, so p is θ.
  theta,
  /// p is kept in an array.
  kept,
  /// Likewise, and the pass deploys the new θ.
  renewed
};

inline Direction direction_at(const LinearKernelSettings& settings, const Segment& segment,
                              bool deploys) {
  if (settings.responds_to_theta(segment.K)) return Direction::theta;
  return deploys ? Direction::renewed : Direction::kept;
}

/// The most models that go through a pass together, and share each load of a row.
inline constexpr std::size_t tallest_stack = has_32_registers ? 4 : 2;

/// Arrays of one layout, of which `size` numbers are features. The lanes may be runs or features.
template <class Real>
struct Stack {
  /// Those of each further model lie `stride` later.
  Real *theta, *direction;
  std::size_t stride, size;
  /// The last step's row, this step's row, and 1 for each feature that moves.
  const Real *added, *scored, *moving;
};

/// What a pass does to one model: θ ← (1 − γ l2) θ + weight · x − shift · p for the added row, and
/// then score ← score + ⟨x − ε p, θ⟩ for the scored one. With a weight, a shift and a γ of 0, the
/// first part changes no bit.
template <class Vec>
struct Move {
  Vec weight, shift, epsilon, score;
};

template <Direction direction, class Real, class Vec, std::size_t Height>
HWY_INLINE void pass_at(std::size_t j, const Stack<Real>& stack, Vec decay,
                        const Move<Vec> (&moves)[Height], Vec (&scores)[Height]) {
  const Vec added = load(stack.added + j);
  const Vec scored = load(stack.scored + j);
  PERFSWEEP_UNROLL
  for (std::size_t v = 0; v < Height; ++v) {
    Real* const theta = stack.theta + v * stack.stride + j;
    Real* const kept = stack.direction + v * stack.stride + j;
    const Vec gain = moves[v].weight * added;
    Vec value, p;
    if constexpr (direction == Direction::theta) {
      p = value = decayed(load(theta), decay - moves[v].shift, gain);
    } else {
      p = load(kept);
      value = decayed(load(theta), decay, hn::NegMulAdd(moves[v].shift, p, gain));
    }
    store(value, theta);
    if constexpr (direction == Direction::renewed) store(p = load(stack.moving + j) * value, kept);
    scores[v] = hn::MulAdd(hn::NegMulAdd(moves[v].epsilon, p, scored), value, scores[v]);
  }
}

/// `decay` is decay_of(γ l2). A score is the sum of one or two chains of additions. Two halve the
/// wait for a long one, and take more registers.
template <Direction direction, std::size_t Chains, class Real, class Vec, std::size_t Height>
HWY_INLINE void pass(const Stack<Real>& stack, Vec decay, Move<Vec> (&moves)[Height]) {
  constexpr std::size_t N = lanes_of<Real>;
  Vec even[Height];
  Vec odd[Height];
  PERFSWEEP_UNROLL
  for (std::size_t v = 0; v < Height; ++v) even[v] = moves[v].score, odd[v] = zero<Real>();
  std::size_t j = 0;
  for (; j + (Chains - 1) * N < stack.size; j += Chains * N) {
    pass_at<direction>(j, stack, decay, moves, even);
    if constexpr (Chains == 2) pass_at<direction>(j + N, stack, decay, moves, odd);
  }
  if (Chains == 2 && j < stack.size) pass_at<direction>(j, stack, decay, moves, even);
  PERFSWEEP_UNROLL
  for (std::size_t v = 0; v < Height; ++v)
    moves[v].score = Chains == 2 ? even[v] + odd[v] : even[v];
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
