#pragma once

#include <memory>

#include "kernels/instruction.hpp"
#include "kernels/kernel.hpp"
#include "perfsweep/problem.hpp"
#include "program/functions.hpp"

namespace perfsweep::kernels {

/// The SIMD kernel of a problem that is given by formulas, whose gradients it derives. `model` is
/// the same problem in plain code. `batch` is infinite for exact gradients.
std::unique_ptr<Kernel> make_program_kernel(Arithmetic arithmetic,
                                            const program::Formulas& formulas, const Model& model,
                                            double batch);

}  // namespace perfsweep::kernels
