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

#include "kernels/prefetch.hpp"
#include "kernels/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

template <class T>
struct Matrix {
  T* data;
  std::size_t stride;
};

/// C ← A B + (1 − shrink) · addend, where A is rows × depth. B and C have room for whole vectors.
/// Each element of C is one chain of multiply-adds along the depth, however C is cut into tiles.
template <class Real>
struct Product {
  Matrix<const Real> a, b;
  Matrix<Real> c;
  std::size_t rows, depth, columns;
  /// Laid out like C; it may be C, or null. Only an A that lies by rows takes one.
  const Real* addend = nullptr;
  double shrink = 0;
  /// Laid out like C, or null. In place of an addend, for `by_rows`: C ← A B ⊙ (1 − tanh²).
  const Real* tanh = nullptr;
};

/// How A lies in memory. `streamed_rows` is `by_rows` with an addend and at most `deepest_stream`,
/// and `one_row` is `by_columns` with a single row.
enum class Order { by_rows, by_columns, streamed_rows, one_row };

/// One tile of Height rows and Width vectors. Inlined in a loop, it would spend a quarter of its
/// time on addresses that the compiler computes ahead and has no registers for.
template <Order order, class Lanes, std::size_t Height, std::size_t Width, class Real>
HWY_NOINLINE void multiply_tile(const Product<Real>& p, std::size_t row, std::size_t column) {
  constexpr std::size_t N = lanes_of<Real>;
  const Lanes lanes;
  const std::size_t down = order == Order::by_rows ? p.a.stride : 1;
  const std::size_t across = order == Order::by_rows ? 1 : p.a.stride;
  const Real* a = p.a.data + row * down;
  const Real* b = p.b.data + column;
  hn::Vec<Lanes> sums[Height * Width];
  PERFSWEEP_UNROLL
  for (auto& sum : sums) sum = hn::Zero(lanes);
  std::size_t left = p.depth;
  do {
    hn::Vec<Lanes> right[Width];
    PERFSWEEP_UNROLL
    for (std::size_t j = 0; j < Width; ++j) right[j] = hn::LoadU(lanes, b + j * N);
    PERFSWEEP_UNROLL
    for (std::size_t k = 0; k < Height * Width; ++k) {
      sums[k] = hn::MulAdd(hn::Set(lanes, a[k / Width * down]), right[k % Width], sums[k]);
    }
    a += across;
    b += p.b.stride;
  } while (--left > 0);

  const std::size_t stride = p.c.stride;
  Real* c = p.c.data + row * stride + column;
  if (order == Order::by_rows && p.tanh != nullptr) {
    const Real* tanh = p.tanh + row * stride + column;
    PERFSWEEP_UNROLL
    for (std::size_t k = 0; k < Height * Width; ++k) {
      const std::size_t at = k / Width * stride + k % Width * N;
      const auto value = hn::LoadU(lanes, tanh + at);
      hn::StoreU(sums[k] * hn::NegMulAdd(value, value, hn::Set(lanes, 1)), lanes, c + at);
    }
    return;
  }
  if (order != Order::by_rows || p.addend == nullptr) {
    PERFSWEEP_UNROLL
    for (std::size_t k = 0; k < Height * Width; ++k)
      hn::StoreU(sums[k], lanes, c + k / Width * stride + k % Width * N);
    return;
  }
  const Real* addend = p.addend + row * stride + column;
  const auto decay = hn::Set(lanes, static_cast<Real>(decay_of<Real>(p.shrink)));
  PERFSWEEP_UNROLL
  for (std::size_t k = 0; k < Height * Width; ++k) {
    const std::size_t at = k / Width * stride + k % Width * N;
    hn::StoreU(decayed(hn::LoadU(lanes, addend + at), decay, sums[k]), lanes, c + at);
  }
}

constexpr std::size_t widest_tile(Order order) {
  if (order == Order::one_row) return 8;  // The vectors of its row are all the chains that it has.
  if (order == Order::streamed_rows) return has_32_registers ? 3 : 1;
  return has_32_registers ? 4 : 2;
}

/// As many rows as fit in the registers.
constexpr std::size_t tallest_tile(Order order, std::size_t width) {
  if (order == Order::one_row) return 1;
  if (lanes_of<double> < 4 && !has_32_registers)
    return 4;  // Without fused multiply-adds, more gain nothing.
  // Each row of an A that lies by rows also needs a register for its address.
  const std::size_t most = order == Order::by_columns && has_32_registers ? 17 : 10;
  return std::min(most, (has_32_registers ? 24 : 12) / width);
}

/// Goes through the rows in tiles whose heights differ by at most one: a short last tile would have
/// too few chains to keep the processor busy. `of_height` has a function for each height from 1 on.
template <class Tiles, class Real>
HWY_INLINE void in_even_tiles(const Tiles& of_height, const Product<Real>& p, std::size_t rows,
                              std::size_t column, Lookahead& lookahead) {
  const std::size_t tiles = (rows + of_height.size() - 1) / of_height.size();
  const std::size_t lower = rows / tiles;
  const std::size_t in_taller_tiles = rows % tiles * (lower + 1);
  for (std::size_t row = 0; row < rows;) {
    const std::size_t height = row < in_taller_tiles ? lower + 1 : lower;
    lookahead.prefetch_one();
    of_height[height - 1](p, row, column);
    row += height;
  }
}

/// All rows of Width vectors.
template <Order order, class Lanes, std::size_t Width, class Real, std::size_t... Heights>
void multiply_strip(const Product<Real>& p, std::size_t column, Lookahead& lookahead,
                    std::index_sequence<Heights...>) {
  static constexpr std::array of_height = {
      &multiply_tile<order, Lanes, Heights + 1, Width, Real>...};
  in_even_tiles(of_height, p, p.rows, column, lookahead);
}

/// For a product with an addend and a depth of a few rows, where tiles would be little but their
/// start and end: B stays in registers while C's rows stream past. The chains are the same.
template <class Lanes, std::size_t Width, std::size_t Depth, class Real>
HWY_NOINLINE void stream_strip(const Product<Real>& p, std::size_t column) {
  constexpr std::size_t N = lanes_of<Real>;
  const Lanes lanes;
  hn::Vec<Lanes> right[Depth * Width];
  PERFSWEEP_UNROLL
  for (std::size_t k = 0; k < Depth * Width; ++k) {
    right[k] = hn::LoadU(lanes, p.b.data + k / Width * p.b.stride + column + k % Width * N);
  }
  const auto decay = hn::Set(lanes, static_cast<Real>(decay_of<Real>(p.shrink)));
  const Product<Real> copy = p;  // which the stores below cannot change
  const Real* a = copy.a.data;
  for (std::size_t at = column; at < copy.rows * copy.c.stride;
       at += copy.c.stride, a += copy.a.stride) {
    hn::Vec<Lanes> sums[Width];
    PERFSWEEP_UNROLL
    for (std::size_t k = 0; k < Depth * Width; ++k) {
      const auto factor = hn::Set(lanes, a[k / Width]);
      sums[k % Width] =
          k < Width ? factor * right[k] : hn::MulAdd(factor, right[k], sums[k % Width]);
    }
    PERFSWEEP_UNROLL
    for (std::size_t j = 0; j < Width; ++j) {
      const auto sum = decayed(hn::LoadU(lanes, copy.addend + at + j * N), decay, sums[j]);
      hn::StoreU(sum, lanes, copy.c.data + at + j * N);
    }
  }
}

inline constexpr std::size_t deepest_stream = 8;

template <class Lanes, std::size_t Width, class Real, std::size_t... Depths>
void stream_strip_of_depth(const Product<Real>& p, std::size_t column,
                           std::index_sequence<Depths...>) {
  static constexpr std::array of_depth = {&stream_strip<Lanes, Width, Depths + 1, Real>...};
  of_depth[p.depth - 1](p, column);
}

template <Order order, class Lanes, std::size_t Width, class Real>
void strip(const Product<Real>& p, std::size_t column, Lookahead& lookahead) {
  if constexpr (order == Order::streamed_rows) {
    stream_strip_of_depth<Lanes, Width>(p, column, std::make_index_sequence<deepest_stream>());
  } else {
    multiply_strip<order, Lanes, Width>(p, column, lookahead,
                                        std::make_index_sequence<tallest_tile(order, Width)>());
  }
}

/// The product from `column` on. A few last columns take a vector of 256 bits, which costs half as
/// much as one of 512 on a processor that computes those in two halves.
template <Order order, std::size_t Width = widest_tile(order), class Real>
void multiply(const Product<Real>& p, Lookahead& lookahead, std::size_t column = 0) {
  constexpr std::size_t N = lanes_of<Real>;
  constexpr std::size_t few = lanes_of<double> == 8 && order != Order::one_row ? N / 2 : 0;
  for (; column + (Width - 1) * N + few < p.columns; column += Width * N) {
    strip<order, Tag<Real>, Width>(p, column, lookahead);
  }
  if constexpr (Width > 1) {
    multiply<order, Width - 1>(p, lookahead, column);
  } else if constexpr (few > 0) {
    if (column < p.columns) strip<order, hn::CappedTag<Real, few>, 1>(p, column, lookahead);
  }
}

/// For a B and a C of one column, where the lanes run along the depth. A's rows and B are followed
/// by zeros up to a whole vector, and C is given such zeros too. It takes no `shrink`.
template <class Real>
HWY_NOINLINE void multiply_one_column(const Product<Real>& p) {
  constexpr std::size_t N = lanes_of<Real>;
  for (std::size_t row = 0; row < p.rows; row += N) {
    const Real* a[N];
    VecOf<Real> sums[N];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      a[i] = p.a.data + std::min(row + i, p.rows - 1) * p.a.stride;
      sums[i] = zero<Real>();
    }
    for (std::size_t k = 0; k < p.depth; k += N) {
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < N; ++i)
        sums[i] = hn::MulAdd(load(a[i] + k), load(p.b.data + k), sums[i]);
    }
    HWY_ALIGN Real products[N * N];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) store(sums[i], products + i * N);
    auto value = in_first_lanes(p.rows - row, sums_of(products));
    if (p.tanh != nullptr)
      value = value * hn::NegMulAdd(load(p.tanh + row), load(p.tanh + row), all<Real>(1));
    store(p.addend != nullptr ? load(p.addend + row) + value : value, p.c.data + row);
  }
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
