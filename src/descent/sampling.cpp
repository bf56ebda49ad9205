#include "descent/sampling.hpp"

#include <algorithm>
#include <numeric>

namespace perfsweep::descent {

RowSource::RowSource(const Variant& variant, std::uint64_t seed) : variant_(variant) {
  if (!variant.method.has_own_rows()) return;
  const Rows& population = variant.population();
  const auto size = static_cast<std::uint32_t>(population.size());
  Random random(seed, Purpose::training_rows);
  std::vector<std::uint32_t> chosen(variant.training_rows);
  if (variant.method.sampling == Sampling::multiple_passes) {
    for (std::uint32_t& row : chosen) row = random.below(size);
  } else {
    if (variant.data->population.empty()) {
      // Fisher–Yates, written out because std::shuffle differs between standard libraries.
      shuffled_.resize(size);
      std::iota(shuffled_.begin(), shuffled_.end(), 0);
      for (std::uint32_t i = size; i > 1; --i)
        std::swap(shuffled_[i - 1], shuffled_[random.below(i)]);
      chosen.resize(std::min(chosen.size(), shuffled_.size()));
    }
    draw(seed, 0, chosen);
  }
  own_ = population.select(chosen);
  if (variant.method.twin) {
    Random redraw(seed, Purpose::twin);
    const std::uint32_t replaced = redraw.below(chosen.size());
    chosen[replaced] = redraw.below(size);
    twin_ = population.select(chosen);
  }
}

const Rows& RowSource::objective() const {
  return variant_.method.sampling == Sampling::multiple_passes ? own_ : variant_.population();
}

void RowSource::draw(std::uint64_t seed, std::uint64_t first, std::span<std::uint32_t> rows) const {
  if (shuffled_.empty()) {
    variant_.kernel->draw(seed, first, objective().size(), rows);
  } else {
    std::copy_n(&shuffled_[first], rows.size(), rows.begin());
  }
}

}  // namespace perfsweep::descent
