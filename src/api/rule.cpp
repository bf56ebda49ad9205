#include "perfsweep/rule.hpp"

namespace perfsweep {

void Step::draw_normal(Array& draws) const {
  for (std::size_t run = 0; run < draws.runs(); ++run) {
    if (run > 0 && seeds[run] == seeds[run - 1]) {
      draws.of_run(run) = draws.of_run(run - 1);
      continue;
    }
    Random stream = random(run);
    for (std::size_t i = 0; i < draws.size(); ++i) draws(i, run) = stream.normal();
  }
}

}  // namespace perfsweep
