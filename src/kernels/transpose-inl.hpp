// Turns rows into lanes.
#if defined(PERFSWEEP_KERNELS_TRANSPOSE) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_TRANSPOSE
#undef PERFSWEEP_KERNELS_TRANSPOSE
#else
#define PERFSWEEP_KERNELS_TRANSPOSE
#endif

#include <algorithm>

#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// The numbers in 128 bits. Shuffles are fast within such a block, and slow across blocks.
template <class Real>
inline constexpr std::size_t block_of = std::min(lanes_of<Real>, 16 / sizeof(Real));

/// A block from the first of these rows, the next block from the row that is a block further, ….
template <class Lanes, class From>
HWY_INLINE hn::Vec<Lanes> load_blocks(Lanes lanes, const From* const* rows, std::size_t column) {
  constexpr std::size_t count = hn::MaxLanes(Lanes());
  if constexpr (count == block_of<hn::TFromD<Lanes>>) {
    return load_rounded(lanes, *rows + column);
  } else {
    const hn::Half<Lanes> half;
    return Combine(lanes, load_blocks(half, rows + count / 2, column),
                   load_blocks(half, rows, column));
  }
}

/// Within each block, lane i of v[j] changes places with lane j of v[i].
template <class Vec, std::size_t Count>
HWY_INLINE void transpose_blocks(Vec (&v)[Count]) {
  if constexpr (Count > 1) {
    PERFSWEEP_UNROLL
    for (std::size_t round = 1; round < Count; round *= 2) {
      Vec next[Count];
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < Count / 2; ++i) {
        next[2 * i] = InterleaveLower(hn::DFromV<Vec>(), v[i], v[i + Count / 2]);
        next[2 * i + 1] = InterleaveUpper(hn::DFromV<Vec>(), v[i], v[i + Count / 2]);
      }
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < Count; ++i) v[i] = next[i];
    }
  }
}

#if HWY_TARGET == HWY_AVX3
/// Four columns of eight rows, in half the loads that two blocks take.
HWY_INLINE void copy_four_columns(const double* const* rows, std::size_t column, double* to,
                                  std::size_t stride) {
  const hn::Half<Tag<double>> half;
  VecOf<double> v[2][2];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < 4; ++i) {
    const double* const* row = rows + i / 2 * 4 + i % 2;
    v[i / 2][i % 2] =
        Combine(tag<double>, hn::LoadU(half, row[2] + column), hn::LoadU(half, row[0] + column));
  }
  transpose_blocks(v[0]);
  transpose_blocks(v[1]);
  PERFSWEEP_UNROLL
  for (std::size_t j = 0; j < 2; ++j) {
    // The even blocks of both vectors, and then the odd ones. Highway has no name for this.
    store<double>({_mm512_shuffle_f64x2(v[0][j].raw, v[1][j].raw, 0x88)}, to + j * stride);
    store<double>({_mm512_shuffle_f64x2(v[0][j].raw, v[1][j].raw, 0xDD)}, to + (j + 2) * stride);
  }
}
#endif

/// to[j · stride + i] = rows[i][j], for each lane i and for `count` columns, rounded up to a block.
template <class Real, class From>
HWY_INLINE void copy_transposed(const From* const* rows, std::size_t count, Real* to,
                                std::size_t stride) {
  constexpr std::size_t block = block_of<Real>;
  std::size_t column = 0;
#if HWY_TARGET == HWY_AVX3
  if constexpr (is_double<Real>) {
    for (; column + block < count; column += 4, to += 4 * stride)
      copy_four_columns(rows, column, to, stride);
  }
#endif
  for (; column < count; column += block) {
    VecOf<Real> v[block];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < block; ++i) v[i] = load_blocks(tag<Real>, rows + i, column);
    transpose_blocks(v);
    PERFSWEEP_UNROLL
    for (std::size_t j = 0; j < block; ++j, to += stride) store(v[j], to);
  }
}

/// Of as many neighbouring vectors as there are lanes: lane i of the result is the sum of the lanes
/// of vector i, added in the same order for every i.
template <class Real>
HWY_INLINE VecOf<Real> sums_of(const Real* vectors) {
  constexpr std::size_t N = lanes_of<Real>, block = block_of<Real>;
  const Real* rows[N];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < N; ++i) rows[i] = vectors + i * N;
  VecOf<Real> v[block];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < block; ++i) {
    v[i] = load_blocks(tag<Real>, rows + i, 0);
    PERFSWEEP_UNROLL
    for (std::size_t column = block; column < N; column += block)
      v[i] = v[i] + load_blocks(tag<Real>, rows + i, column);
  }
  transpose_blocks(v);
  PERFSWEEP_UNROLL
  for (std::size_t i = block - 1; i > 0; --i) v[(i - 1) / 2] = v[(i - 1) / 2] + v[i];
  return v[0];
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
