#pragma once

#include <memory>

#include "kernels/kernel.hpp"
#include "perfsweep/problem.hpp"

namespace perfsweep::kernels {

/// Where a problem has no exact expectation, each measure takes two batches of this size.
inline constexpr std::size_t estimate_batch = 2048;

/// A model's plain methods: the kernel of every problem that has no SIMD one, and the twin that
/// those are tested against. `batch` is infinite for exact gradients.
std::unique_ptr<Kernel> make_reference_kernel(const Model& model, double batch);

}  // namespace perfsweep::kernels
