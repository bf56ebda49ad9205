#pragma once

#include <optional>

#include "kernels/instruction.hpp"
#include "program/functions.hpp"

namespace perfsweep::kernels {

/// A problem's formulas, joined into the programs that answer an oracle's queries. Each takes θ,
/// the deployed model, ε and, for a classifier, a row with its label.
struct CompiledProblem {
  enum Input : std::size_t { theta, deployed, epsilon, row, gamma = row };

  CompiledProblem(Arithmetic arithmetic, const program::Formulas& formulas);

  Arithmetic arithmetic;
  std::size_t parameters;
  bool on_rows;
  /// Of one sample: ∇ℓ; ℓ; and ∇ℓ, ℓ and whether a classifier predicts its label.
  program::Program gradient, loss, everything;
  /// ∇₁J and J, where the problem has a formula for them.
  std::optional<program::Program> expectation;
  /// θ − γ∇ℓ, for a problem without rows. It takes γ after ε.
  std::optional<program::Program> sgd_step;
  /// How many lanes suit the cache.
  std::size_t lanes;
};

}  // namespace perfsweep::kernels
