// The matrix product behind every layer, blocked in registers.
#if defined(PERFSWEEP_KERNELS_PRODUCT) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_PRODUCT
#undef PERFSWEEP_KERNELS_PRODUCT
#else
#define PERFSWEEP_KERNELS_PRODUCT
#endif

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::HWY_NAMESPACE {

/// C ← keep · C + A B, where A is rows × depth and B has `vectors` whole vectors in a row.
/// Each element of C is one chain of multiply-adds along the depth, however C is cut into tiles.
struct Product {
  const double* a;
  std::size_t a_stride;
  const double* b;
  std::size_t b_stride;
  double* c;
  std::size_t c_stride;
  std::size_t rows, depth, vectors;
  /// Without it, C is not read.
  bool accumulates = false;
  double keep = 1;
};

/// How A lies in memory.
enum class Order { by_rows, by_columns };

/// One tile of Height rows and Width vectors. Inlined in a loop, it would spend a quarter of its
/// time on addresses that the compiler computes ahead and has no registers for.
template <Order order, std::size_t Height, std::size_t Width>
HWY_NOINLINE void multiply_tile(const Product& p, const double* a, const double* b, double* c) {
  const std::size_t down = order == Order::by_rows ? p.a_stride : 1;
  const std::size_t across = order == Order::by_rows ? 1 : p.a_stride;
  Vec sums[Height][Width];
  PERFSWEEP_UNROLL
  for (auto& row : sums) {
    PERFSWEEP_UNROLL
    for (Vec& sum : row) sum = zero();
  }
  std::size_t left = p.depth;
  do {
    Vec right[Width];
    PERFSWEEP_UNROLL
    for (std::size_t j = 0; j < Width; ++j) right[j] = load(b + j * N);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Height; ++i) {
      const Vec factor = all(a[i * down]);
      PERFSWEEP_UNROLL
      for (std::size_t j = 0; j < Width; ++j) sums[i][j] = hn::MulAdd(factor, right[j], sums[i][j]);
    }
    a += across;
    b += p.b_stride;
  } while (--left > 0);

  const std::size_t c_stride = p.c_stride;
  if (p.accumulates) {
    const Vec keep = all(p.keep);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Height; ++i, c += c_stride) {
      PERFSWEEP_UNROLL
      for (std::size_t j = 0; j < Width; ++j)
        store(hn::MulAdd(keep, load(c + j * N), sums[i][j]), c + j * N);
    }
  } else {
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Height; ++i, c += c_stride) {
      PERFSWEEP_UNROLL
      for (std::size_t j = 0; j < Width; ++j) store(sums[i][j], c + j * N);
    }
  }
}

inline constexpr std::size_t widest_tile = has_32_registers ? 4 : 2;

/// As many rows as fit in the registers.
constexpr std::size_t tallest_tile(std::size_t width) {
  if (N < 4 && !has_32_registers) return 4;  // Without fused multiply-adds, more gain nothing.
  return std::min<std::size_t>(10, (has_32_registers ? 24 : 12) / width);
}

/// All rows of Width vectors, in tiles whose heights differ by at most one: a short last tile
/// would have too few chains to keep the processor busy.
template <Order order, std::size_t Width, std::size_t... Heights>
void multiply_strip(const Product& p, std::size_t column, std::index_sequence<Heights...>) {
  static constexpr std::array of_height = {&multiply_tile<order, Heights + 1, Width>...};
  const std::size_t tiles = (p.rows + of_height.size() - 1) / of_height.size();
  const std::size_t height = p.rows / tiles;
  const std::size_t down = order == Order::by_rows ? p.a_stride : 1;
  const std::size_t in_taller_tiles = p.rows % tiles * (height + 1);
  for (std::size_t row = 0; row < p.rows;) {
    const std::size_t rows = row < in_taller_tiles ? height + 1 : height;
    of_height[rows - 1](p, p.a + row * down, p.b + column, p.c + row * p.c_stride + column);
    row += rows;
  }
}

/// The product from vector `done` on.
template <Order order, std::size_t Width = widest_tile>
void multiply(const Product& p, std::size_t done = 0) {
  for (; done + Width <= p.vectors; done += Width) {
    multiply_strip<order, Width>(p, done * N, std::make_index_sequence<tallest_tile(Width)>());
  }
  if constexpr (Width > 1) multiply<order, Width - 1>(p, done);
}

}  // namespace perfsweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
