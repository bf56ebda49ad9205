#include "perfsweep/rows.hpp"

#include <algorithm>

namespace perfsweep {

Rows Rows::select(std::span<const std::uint32_t> chosen) const {
  Rows selected(chosen.size(), features_);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    std::ranges::copy(x(chosen[i]), selected.x(i).begin());
    selected.y(i) = y(chosen[i]);
  }
  return selected;
}

}  // namespace perfsweep
