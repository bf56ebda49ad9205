// The matrix product in float32 for a B and a C whose rows fill only half a vector each.
#if defined(PERFSWEEP_KERNELS_PRODUCT_PAIRS) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_PRODUCT_PAIRS
#undef PERFSWEEP_KERNELS_PRODUCT_PAIRS
#else
#define PERFSWEEP_KERNELS_PRODUCT_PAIRS
#endif

#include <cstdint>
#include <cstring>

#include "kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// Two neighbouring floats of A are broadcast as one double, so one multiply-add serves both.
template <class Real>
inline constexpr bool multiplies_pairs = !is_double<Real> && lanes_of<Real> >= 8;

template <class Real>
HWY_INLINE VecOf<Real> in_all_pairs(const Real* two) {
  double both = 0;
  std::memcpy(&both, two, sizeof both);
  return hn::BitCast(tag<Real>, hn::Set(tag<double>, both));
}

/// The shuffle that fills lane i from lane source(i).
template <class Real, class Source>
HWY_INLINE auto shuffle_from(Source /*source*/) {
  static constexpr auto sources = [] {
    std::array<std::int32_t, lanes_of<Real>> lanes{};
    for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = Source()(i);
    return lanes;
  }();
  return hn::SetTableIndices(tag<Real>, sources.data());
}

/// For an A that lies by columns, a pair belongs to two rows of C, which take the even and the odd
/// lanes.
template <std::size_t Pairs, class Real>
HWY_NOINLINE void pair_rows(const Product<Real>& p, std::size_t pair, std::size_t /*column*/) {
  constexpr std::size_t N = lanes_of<Real>;
  const auto doubled = shuffle_from<Real>([](std::size_t i) { return i / 2; });
  const Real* a = p.a.data + 2 * pair;
  VecOf<Real> sums[Pairs];
  PERFSWEEP_UNROLL
  for (auto& sum : sums) sum = zero<Real>();
  for (std::size_t k = 0; k < p.depth; ++k, a += p.a.stride) {
    const auto row = hn::LoadU(hn::Half<Tag<Real>>(), p.b.data + k * N / 2);
    const auto right = hn::TableLookupLanes(ZeroExtendVector(tag<Real>, row), doubled);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Pairs; ++i)
      sums[i] = hn::MulAdd(in_all_pairs(a + 2 * i), right, sums[i]);
  }
  const auto parted = shuffle_from<Real>([](std::size_t i) { return 2 * i % N + 2 * i / N; });
  Real* const c = p.c.data + pair * N;
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Pairs; ++i) store(hn::TableLookupLanes(sums[i], parted), c + i * N);
}

/// For an A that lies by rows, a pair belongs to two steps along the depth, so the even and the odd
/// lanes each have half of a sum. It needs a `tanh` or an `addend`, and takes no `shrink`.
template <std::size_t Pairs, class Real>
HWY_NOINLINE void pair_steps(const Product<Real>& p, std::size_t pair, std::size_t /*column*/) {
  constexpr std::size_t N = lanes_of<Real>;
  const auto interleaved = shuffle_from<Real>([](std::size_t i) { return i / 2 + i % 2 * N / 2; });
  const std::size_t down = p.a.stride;
  const Real* a = p.a.data + 2 * pair * down;
  VecOf<Real> sums[2 * Pairs];
  PERFSWEEP_UNROLL
  for (auto& sum : sums) sum = zero<Real>();
  for (std::size_t k = 0; k < p.depth; k += 2, a += 2) {
    const auto right = hn::TableLookupLanes(load(p.b.data + k * N / 2), interleaved);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < 2 * Pairs; ++i)
      sums[i] = hn::MulAdd(in_all_pairs(a + i * down), right, sums[i]);
  }
  const bool has_tanh = p.tanh != nullptr;
  const Real* const given = (has_tanh ? p.tanh : p.addend) + pair * N;
  Real* const c = p.c.data + pair * N;
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Pairs; ++i) {
    const auto sum = ConcatEven(tag<Real>, sums[2 * i + 1], sums[2 * i]) +
                     ConcatOdd(tag<Real>, sums[2 * i + 1], sums[2 * i]);
    const auto value = load(given + i * N);
    store(has_tanh ? sum * hn::NegMulAdd(value, value, all<Real>(1)) : sum + value, c + i * N);
  }
}

/// The strides of B and C are half a vector. An odd number of rows or an odd depth is rounded up,
/// so C gets one more row, and A's rows must be followed by a zero.
template <Order order, class Real>
void multiply_pairs(const Product<Real>& p, Lookahead& lookahead) {
  if constexpr (multiplies_pairs<Real>) {
    constexpr std::size_t tallest = tallest_tile(order, 1) / (order == Order::by_rows ? 2 : 1);
    static constexpr auto of_height = []<std::size_t... Heights>(std::index_sequence<Heights...>) {
      if constexpr (order == Order::by_rows) {
        return std::array{&pair_steps<Heights + 1, Real>...};
      } else {
        return std::array{&pair_rows<Heights + 1, Real>...};
      }
    }
    (std::make_index_sequence<tallest>());
    in_even_tiles(of_height, p, (p.rows + 1) / 2, 0, lookahead);
  }
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
