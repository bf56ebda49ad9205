#pragma once

#include <span>
#include <vector>

#include "rates/statistic.hpp"

namespace perfsweep::rates {

/// A curve's positive means from some T to the largest, in ascending T.
struct Window {
  std::span<const double> T;
  std::span<const Statistic> means;

  Window from(std::size_t first) const { return {T.subspan(first), means.subspan(first)}; }
  /// Three points over a decade, less what rounding T to whole numbers can take off it.
  bool long_enough() const { return T.size() >= 3 && T.back() >= 9 * T.front(); }
  /// The means without their errors.
  std::vector<double> values() const;
};

/// Those that are long enough, longest first. On a dense axis they start a fifth of a decade apart.
std::vector<Window> candidate_windows(const Window& all);

}  // namespace perfsweep::rates
