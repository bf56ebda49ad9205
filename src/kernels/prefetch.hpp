#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "perfsweep/rows.hpp"

namespace perfsweep::kernels {

/// Whether the rows outgrow a core's own cache, so that prefetching them pays.
inline bool is_large(const Rows& rows) {
  return rows.size() * rows.stride() * sizeof(double) > (512 << 10);
}

/// Fetches the label and the start of a row; the processor follows a long row by itself.
[[gnu::always_inline]] inline void prefetch_row(const Rows& rows, std::uint32_t row) {
  const std::span<const double> x = rows.x(row);
  for (std::size_t j = 0; j < std::min<std::size_t>(x.size(), 64); j += 8) {
    __builtin_prefetch(&x[j]);
  }
  __builtin_prefetch(&rows.y(row));
}

/// The rows that are needed next, to be fetched one by one between pieces of arithmetic. Asked for
/// all at once, they would stall the processor nearly as long as if they were loaded.
struct Lookahead {
  const Rows& rows;
  std::span<const std::uint32_t> upcoming = {};

  void prefetch_one() {
    if (upcoming.empty()) return;
    prefetch_row(rows, upcoming.front());
    upcoming = upcoming.subspan(1);
  }
};

}  // namespace perfsweep::kernels
