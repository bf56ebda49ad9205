#include "rates/window.hpp"

#include <algorithm>

namespace perfsweep::rates {

std::vector<double> Window::values() const {
  std::vector<double> plain(means.size());
  std::ranges::transform(means, plain.begin(), &Statistic::value);
  return plain;
}

std::vector<Window> candidate_windows(const Window& all) {
  std::vector<Window> windows;
  for (std::size_t first = 0; all.from(first).long_enough(); ++first) {
    // The first ten steps are hardly ever past the start, and a long curve can do without them.
    if (all.T[first] < 10 && all.T.back() >= 1000 && all.from(first + 1).long_enough()) continue;
    if (windows.empty() || all.T[first] >= 1.58 * windows.back().T.front()) {
      windows.push_back(all.from(first));
    }
  }
  return windows;
}

}  // namespace perfsweep::rates
