#include "problems/registry.hpp"

namespace perfsweep::problems {

const std::vector<ProblemKind>& built_in_problems() {
  static const std::vector<ProblemKind> kinds = {
      linear_problem(),  network_problem(),   gaussian_problem(), ring_problem(),
      experts_problem(), bernoulli_problem(), pricing_problem()};
  return kinds;
}

}  // namespace perfsweep::problems
