// What one row does to θ in `linear`, in the one form that every layout must round alike.
#if defined(PERFSWEEP_KERNELS_LINEAR_UPDATE) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_UPDATE
#undef PERFSWEEP_KERNELS_LINEAR_UPDATE
#else
#define PERFSWEEP_KERNELS_LINEAR_UPDATE
#endif

#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// The factor of the shift's direction before any row has taken w ε from it. Where the direction
/// is θ itself, the decay is part of that factor, which saves one operation in five.
template <bool RespondsToTheta>
HWY_INLINE Vec unweighted(Vec decay) {
  return RespondsToTheta ? decay : zero();
}

/// decay · θ + w (x − ε · direction).
template <bool RespondsToTheta>
HWY_INLINE Vec updated(Vec theta, Vec decay, Vec direction, Vec of_direction, Vec x, Vec weight) {
  return hn::MulAdd(of_direction, direction,
                    RespondsToTheta ? weight * x : hn::MulAdd(weight, x, decay * theta));
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
