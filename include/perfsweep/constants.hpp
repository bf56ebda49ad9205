#pragma once

#include "perfsweep/settings.hpp"

namespace perfsweep {

/// The constants of the claims' assumptions. NaN means "not known", which makes a claim that
/// needs the constant not applicable.
struct Constants {
  double L = not_a_number;        ///< ∇ℓ is L-Lipschitz in θ
  double L_tilde = not_a_number;  ///< |J(θ; a) − J(θ; b)| ≤ L̃ε‖a − b‖
  double sigma0 = not_a_number;  ///< the batch gradient's variance is at most σ₀² + σ₁²‖∇J‖²
  double sigma1 = 0;
  double G = not_a_number;          ///< E‖gradient‖₂² ≤ G²
  double Delta0 = not_a_number;     ///< V(θ₀) − inf J, or more
  double G_max = not_a_number;      ///< E‖gradient‖∞² ≤ G_max²
  double lipschitz = not_a_number;  ///< ‖∇ℓ‖₂ ≤ lipschitz for every sample
  bool convex = false;              ///< ℓ is convex in θ
  bool global = false;              ///< they hold for every θ, not only for ‖θ‖ ≤ radius
  /// m: J(·; θ′) is m-strongly convex.
  double strong_convexity = not_a_number;
  /// β: ‖∇₁J(θ; a) − ∇₁J(θ; b)‖ ≤ βε‖a − b‖.
  double joint_smoothness = not_a_number;
};

}  // namespace perfsweep
