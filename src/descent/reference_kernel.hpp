#pragma once

#include <memory>

#include "kernels/kernel.hpp"
#include "perfsweep/domain.hpp"

namespace perfsweep {
class Model;
}

namespace perfsweep::descent {

/// SGD through a model's plain methods: the kernel of every problem that has no SIMD one, and the
/// twin that those are tested against. `batch` is infinite for exact gradients.
std::unique_ptr<kernels::Kernel> make_reference_kernel(const Model& model, double batch,
                                                       const Domain& domain);

}  // namespace perfsweep::descent
