// The drawn rows of a bundle, transposed so that each lane holds its own run's row.
#if defined(PERFSWEEP_KERNELS_LINEAR_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_TILES
#undef PERFSWEEP_KERNELS_LINEAR_TILES
#else
#define PERFSWEEP_KERNELS_LINEAR_TILES
#endif

#include <cstring>

#include "kernels/prefetch.hpp"
#include "kernels/seating.hpp"
#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// A tile holds one draw of one table: a vector of labels, one of each feature, and one of ones,
/// which is the intercept's feature.
constexpr std::size_t tile_size(std::size_t features) { return (padded(features + 1) + 1) * N; }

HWY_NOINLINE inline void fetch_tile(const Rows& rows, const Seating::Table& table, std::size_t draw,
                                    bool intercept, double* tile) {
  const std::size_t features = rows.features();
  const std::size_t stride = rows.stride();
  const double* all_x = rows.x(0).data();
  const double* all_y = &rows.y(0);
  double* columns = tile + N;
  if (table.one_seed) {
    const std::size_t row = table.draws[0][draw];
    store(all(all_y[row]), tile);
    for (std::size_t j = 0; j < features; ++j) store(all(all_x[row * stride + j]), columns + j * N);
  } else {
    const double* x[N];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      const std::size_t row = table.draws[i][draw];
      x[i] = all_x + row * stride;
      std::memcpy(tile + i, all_y + row, sizeof(double));
    }
    copy_all_transposed(x, features, columns, N);
  }
  if (intercept) store(all(1), columns + features * N);
}

HWY_INLINE void prefetch_tile(const Rows& rows, const Seating::Table& table, std::size_t draw) {
  for (std::size_t i = 0; i < (table.one_seed ? 1 : N); ++i) {
    prefetch_row(rows, table.draws[i][draw]);
  }
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
