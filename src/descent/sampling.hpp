#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "descent/variant.hpp"

namespace perfsweep::descent {

/// The rows that runs train on. With `shared` sampling any seed's source serves every seed.
class RowSource {
 public:
  RowSource(const Variant& variant, std::uint64_t seed);

  /// The rows that steps draw from: their mean loss is what the run minimises.
  const Rows& objective() const;
  /// The seed's m rows: its training set, or the first m rows of a single pass.
  const Rows& own() const { return own_; }
  /// `own`, with one row drawn again.
  const Rows& twin() const { return twin_; }

  /// A seed's draws from number `first` on, as positions in `objective`.
  void draw(std::uint64_t seed, std::uint64_t first, std::span<std::uint32_t> rows) const;

 private:
  const Variant& variant_;
  Rows own_;
  Rows twin_;
  /// The order of a single pass through a file.
  std::vector<std::uint32_t> shuffled_;
};

}  // namespace perfsweep::descent
