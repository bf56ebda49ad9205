#pragma once

#include <cstdint>
#include <span>

#include "kernels/settings.hpp"

namespace perfsweep::kernels {

/// A model to add up over rows. The vectors are in the kernel's layout.
struct PackedQuery {
  const double* theta;
  const double* deployed;
  double epsilon;
};

/// Where the sums of some queries go, one after another. A sum that is not wanted is null.
struct Sums {
  /// Minus the sum of the rows' gradients, the regulariser left out.
  double* negative_gradients;
  Totals* totals;
};

/// One thread's working memory for sums over rows.
class RowSums {
 public:
  virtual ~RowSums() = default;
  /// A chunk's rows, in the order in which to add them.
  virtual std::span<const std::uint32_t> arrange(std::span<const std::uint32_t> chunk) {
    return chunk;
  }
  /// A query's sums have the same bits whichever others come with it.
  virtual void sum(std::span<const PackedQuery> queries, std::span<const std::uint32_t> chosen,
                   Sums sums) = 0;
};

/// The sizes in which a kernel takes its sums.
struct Grain {
  /// The fewest rows of a chunk.
  std::size_t chunk;
  /// A chunk's negative gradient is, bit for bit, those of its blocks of this many rows added in
  /// order. 0 if that holds for no block.
  std::size_t block;
  /// The queries that are best summed at once.
  std::size_t queries;
};

}  // namespace perfsweep::kernels
