#pragma once

#include <span>
#include <string>
#include <vector>

#include "rates/rate.hpp"

namespace perfsweep::rates {

enum class LawVerdict { consistent, faster, slower, inconclusive };

std::string to_text(LawVerdict verdict);

/// The test of mean = constant · law(T), for large T.
struct LawTest {
  LawVerdict verdict = LawVerdict::inconclusive;
  /// The values of T that the estimates come from; empty if there are too few.
  std::vector<double> window;
  Estimate constant;
  /// mean / law falls as T^(−excess_exponent).
  Estimate excess_exponent;
};

/// `law` has the law's value at each T of the window. Points at which it is not positive are left
/// out, with all before them.
LawTest test_law(const Window& all, std::span<const double> law);

struct LawFinding : LawTest {
  Place curve{};
  std::string sentence;
};

/// The test of each curve. Throws BadInput for a bad formula.
std::vector<LawFinding> test_laws(const Sweep& sweep, const FitRequest& request,
                                  const std::string& formula);

}  // namespace perfsweep::rates
