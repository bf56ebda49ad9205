#pragma once

#include <memory>
#include <vector>

#include "core/classifiers.hpp"
#include "core/precision.hpp"
#include "core/target.hpp"
#include "kernels/kernel.hpp"
#include "perfsweep/domain.hpp"

namespace perfsweep::kernels {

/// The targets that this binary can run on this processor: `reference` first, the best last.
std::vector<Target> available_targets();

/// The SIMD kernel of a built-in classifier. `batch` is infinite for exact gradients.
/// Throws BadInput for a target that this processor cannot run.
std::unique_ptr<Kernel> make_simd_kernel(Target target, Precision precision,
                                         const BuiltInClassifier::Description& problem,
                                         double batch, const Domain& domain);

}  // namespace perfsweep::kernels
