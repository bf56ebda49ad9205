#pragma once

#include <string>
#include <vector>

#include "descent/variant.hpp"
#include "spec/tracing.hpp"

namespace perfsweep::sweep {

/// How far a traced function is from the user's code as NumPy runs it, at a few seeded points.
struct NumpyCheck {
  static constexpr double tolerance = 1e-9;

  /// As "Coin.loss".
  std::string function;
  /// The largest error of the plain interpreter or of the SIMD machine, relative to the output.
  double error;
};

/// One for each function of the variant's Python problem and rule; none if it has neither.
std::vector<NumpyCheck> check_against_numpy(std::optional<spec::Tracer>& tracer,
                                            const spec::Spec& spec, const descent::Variant& variant,
                                            double epsilon);

}  // namespace perfsweep::sweep
