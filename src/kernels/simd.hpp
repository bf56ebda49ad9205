#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/target.hpp"
#include "kernels/kernel.hpp"
#include "perfsweep/domain.hpp"
#include "perfsweep/settings.hpp"

namespace perfsweep::kernels {

/// The targets that this binary can run on this processor: `reference` first, the best last.
std::vector<Target> available_targets();

/// The SIMD kernel for the settings' `kind` and `batch`, or null where the reference must do.
/// `moving` has a 1 for each feature that responds and a 0 for each other one.
std::unique_ptr<Kernel> make_simd_kernel(Target target, const Settings& settings,
                                         std::span<const double> moving, const Domain& domain);

}  // namespace perfsweep::kernels
