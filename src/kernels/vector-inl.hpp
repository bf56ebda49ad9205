// Vectors of doubles. Like every -inl.hpp file, it is compiled once for each target.
#if defined(PERFSWEEP_KERNELS_VECTOR) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_VECTOR
#undef PERFSWEEP_KERNELS_VECTOR
#else
#define PERFSWEEP_KERNELS_VECTOR
#endif

#include <hwy/highway.h>

#include <cstddef>

/// Before a loop over an array of vectors, which stays in registers only if the loop is unrolled.
#define PERFSWEEP_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<double>;
using Vec = hn::Vec<Tag>;
inline constexpr Tag tag;
/// The doubles in a vector.
inline constexpr std::size_t N = hn::MaxLanes(tag);

inline constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

constexpr std::size_t padded(std::size_t count) { return (count + N - 1) / N * N; }

HWY_INLINE Vec all(double value) { return hn::Set(tag, value); }
HWY_INLINE Vec zero() { return hn::Zero(tag); }
HWY_INLINE Vec load(const double* from) { return hn::LoadU(tag, from); }
HWY_INLINE void store(Vec value, double* to) { hn::StoreU(value, tag, to); }
/// The first lane of `value`, and zeros.
HWY_INLINE Vec in_first_lane(Vec value) { return hn::IfThenElseZero(hn::FirstN(tag, 1), value); }
HWY_INLINE double sum_of(Vec value) { return hn::GetLane(hn::SumOfLanes(tag, value)); }

/// The even lanes of `low` and then of `high`, and likewise the odd ones.
#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Vec evens(Vec low, Vec /*high*/) { return low; }
HWY_INLINE Vec odds(Vec /*low*/, Vec high) { return high; }
#else
HWY_INLINE Vec evens(Vec low, Vec high) { return hn::ConcatEven(tag, high, low); }
HWY_INLINE Vec odds(Vec low, Vec high) { return hn::ConcatOdd(tag, high, low); }
#endif

/// Lane i of the result is the sum of the lanes of v[i], added in the same order for every i.
template <std::size_t Count = N>
HWY_INLINE Vec sums_of(const Vec* v) {
  if constexpr (Count == 1) {
    return v[0];
  } else {
    const Vec low = sums_of<Count / 2>(v);
    const Vec high = sums_of<Count / 2>(v + Count / 2);
    return evens(low, high) + odds(low, high);
  }
}

/// The sum that `sums_of` gives for v.
HWY_INLINE Vec sum_in_every_lane(Vec v) {
  PERFSWEEP_UNROLL
  for (std::size_t count = 1; count < N; count *= 2) v = evens(v, v) + odds(v, v);
  return v;
}

/// Read one after another, the vectors are N rows of Count columns; v[j] becomes column j.
template <std::size_t Count>
HWY_INLINE void transpose(Vec (&v)[Count]) {
  PERFSWEEP_UNROLL
  for (std::size_t round = 1; round < Count; round *= 2) {
    Vec next[Count];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count / 2; ++i) {
      next[i] = evens(v[2 * i], v[2 * i + 1]);
      next[i + Count / 2] = odds(v[2 * i], v[2 * i + 1]);
    }
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) v[i] = next[i];
  }
}

/// `Width` columns of as many rows as fill the vector.
template <std::size_t Width, class Lanes>
HWY_INLINE hn::Vec<Lanes> load_rows(Lanes lanes, const double* const* from, std::size_t column) {
  constexpr std::size_t rows = hn::MaxLanes(Lanes()) / Width;
  if constexpr (rows == 1) {
    return hn::LoadU(lanes, *from + column);
  } else {
    const hn::Half<Lanes> half;
    return Combine(lanes, load_rows<Width>(half, from + rows / 2, column),
                   load_rows<Width>(half, from, column));
  }
}

/// to[j · stride + i] = from[i][column + j] for i < N and j < Columns. Loading half vectors saves
/// a round of shuffles, which are what a transposition waits for.
template <std::size_t Columns = N>
HWY_INLINE void copy_transposed(const double* const* from, std::size_t column, double* to,
                                std::size_t stride) {
  constexpr std::size_t width = N < 4 ? N : Columns <= 2 ? 2 : N / 2;
  constexpr std::size_t stored = Columns < width ? Columns : width;
  static_assert(Columns % stored == 0);
  PERFSWEEP_UNROLL
  for (std::size_t first = 0; first < Columns; first += width) {
    Vec v[width];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < width; ++i)
      v[i] = load_rows<width>(tag, from + i * N / width, column + first);
    transpose(v);
    PERFSWEEP_UNROLL
    for (std::size_t j = 0; j < stored; ++j) store(v[j], to + (first + j) * stride);
  }
}

/// The same for the first `count` columns, and up to N − 1 more.
HWY_INLINE void copy_all_transposed(const double* const* from, std::size_t count, double* to,
                                    std::size_t stride) {
  constexpr std::size_t few = (N + 3) / 4;
  std::size_t j = 0;
  for (; j + few < count; j += N) copy_transposed(from, j, to + j * stride, stride);
  if (j < count) copy_transposed<few>(from, j, to + j * stride, stride);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
