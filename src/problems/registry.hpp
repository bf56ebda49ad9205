#pragma once

#include <vector>

#include "perfsweep/problem.hpp"

namespace perfsweep::problems {

ProblemKind linear_problem();
ProblemKind network_problem();
ProblemKind gaussian_problem();
ProblemKind ring_problem();
ProblemKind experts_problem();
ProblemKind bernoulli_problem();
ProblemKind pricing_problem();

const std::vector<ProblemKind>& built_in_problems();

}  // namespace perfsweep::problems
