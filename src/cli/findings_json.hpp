#pragma once

#include <string>
#include <vector>

#include "rates/claim.hpp"
#include "rates/findings.hpp"

namespace perfsweep {

/// What `fit --json` and `verify --json` print; docs/fitting.md describes it.
std::string fit_json(const Sweep& sweep, const Findings& findings);
std::string verify_json(const Sweep& sweep, const std::vector<Claim>& claims);

}  // namespace perfsweep
