#pragma once

#include <string>
#include <vector>

#include "rates/rate.hpp"
#include "rates/scaling.hpp"
#include "rates/stability.hpp"
#include "rates/terms.hpp"

namespace perfsweep::rates {

/// All that `fit` finds in a sweep.
struct Findings {
  std::string metric;
  std::vector<std::string> summary;
  std::vector<Rate> rates;
  std::vector<Scaling> floors;
  std::vector<Terms> terms;
  std::vector<Scaling> scalings;
  std::vector<Stability> stability;
};

/// Throws BadInput for a metric that the sweep does not have.
Findings fit_sweep(const Sweep& sweep, const std::string& metric);

}  // namespace perfsweep::rates
