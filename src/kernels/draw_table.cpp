#include "kernels/draw_table.hpp"

#include <algorithm>

namespace perfsweep::kernels {

DrawTable::DrawTable(Arithmetic arithmetic, Purpose purpose,
                     std::vector<const program::Node*> nodes, std::size_t lanes)
    : arithmetic_(arithmetic),
      deal_(instruction_set(arithmetic).deal),
      purpose_(purpose),
      nodes_(std::move(nodes)),
      lanes_(lanes) {
  for (const program::Node* node : nodes_) starts_.push_back(starts_.back() + node->size);
}

void DrawTable::set_seeds(std::span<const std::uint64_t> seeds, bool lanes_are_samples) {
  if (nodes_.empty()) return;
  lanes_are_samples_ = lanes_are_samples;
  seeds_.clear();
  group_ends_.clear();
  for (std::size_t run = 0; run < seeds.size(); ++run) {
    if (run + 1 < seeds.size() && seeds[run + 1] == seeds[run]) continue;
    seeds_.push_back(seeds[run]);
    group_ends_.push_back(run + 1);
  }
  group_size_ = group_ends_.front();
  for (std::size_t group = 0; group < group_ends_.size(); ++group) {
    if (group_ends_[group] != (group + 1) * group_size_) group_size_ = 0;
  }
  // The table is kept small enough to leave most of the nearest cache to the program.
  constexpr std::size_t wanted_numbers = 2048;
  constexpr std::size_t granule = DrawRequest::granule;
  const std::size_t fitting =
      std::min<std::size_t>(wanted_numbers / (seeds_.size() * starts_.back()), DrawRequest::most);
  room_ = (std::max(fitting, lanes_are_samples ? lanes_ : 1) + granule - 1) / granule * granule;
  held_ = 0;
  values_.resize(seeds_.size() * starts_.back() * room_ * arithmetic_.number_size());
}

void DrawTable::refill(std::uint64_t first) {
  first_ = first;
  held_ = room_;
  for (std::size_t group = 0; group < seeds_.size(); ++group) {
    draw_numbers_on(arithmetic_, {seeds_[group], purpose_, first, room_, nodes_,
                                  value_at(group * starts_.back() * room_)});
  }
}

void DrawTable::read(std::size_t node, std::uint64_t sample, void* result) {
  if (sample < first_ || sample + (lanes_are_samples_ ? lanes_ : 1) > first_ + held_)
    refill(sample);
  const std::byte* first = value_at(starts_[node] * room_ + (sample - first_));
  const std::size_t numbers = starts_[node + 1] - starts_[node];
  if (!lanes_are_samples_) {
    return deal_(
        {first, room_, starts_.back() * room_, numbers, group_ends_, group_size_, lanes_, result});
  }
  const std::size_t size = arithmetic_.number_size();
  for (std::size_t number = 0; number < numbers; ++number) {
    std::copy_n(first + number * room_ * size, lanes_ * size,
                static_cast<std::byte*>(result) + number * lanes_ * size);
  }
}

}  // namespace perfsweep::kernels
