#include "store/room.hpp"

#include <algorithm>

namespace perfsweep::store {

Room::Room(const std::vector<bool>& runs) {
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (!runs[run]) continue;
    if (run == 0 || !runs[run - 1]) stretches_.push_back({run, rows(), 0});
    ++stretches_.back().runs;
  }
}

std::size_t Room::rows() const {
  return stretches_.empty() ? 0 : stretches_.back().first_row + stretches_.back().runs;
}

std::vector<Room::Stretch> Room::among(std::size_t first, std::size_t count) const {
  const auto end_of = [](const Stretch& stretch) { return stretch.first_run + stretch.runs; };
  std::vector<Stretch> parts;
  for (auto stretch = std::ranges::upper_bound(stretches_, first, {}, end_of);
       stretch != stretches_.end() && stretch->first_run < first + count; ++stretch) {
    const std::size_t from = std::max(first, stretch->first_run);
    parts.push_back({from, stretch->first_row + from - stretch->first_run,
                     std::min(first + count, end_of(*stretch)) - from});
  }
  return parts;
}

}  // namespace perfsweep::store
