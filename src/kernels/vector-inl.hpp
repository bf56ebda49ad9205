// Vectors of float64 or float32. Like every -inl.hpp file, it is compiled once for each target.
#if defined(PERFSWEEP_KERNELS_VECTOR) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_VECTOR
#undef PERFSWEEP_KERNELS_VECTOR
#else
#define PERFSWEEP_KERNELS_VECTOR
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <type_traits>

/// Before a loop over an array of vectors, which stays in registers only if the loop is unrolled.
#define PERFSWEEP_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `Real` is double or float.
template <class Real>
using Tag = hn::ScalableTag<Real>;
template <class Real>
using VecOf = hn::Vec<Tag<Real>>;
template <class Vec>
using RealOf = hn::TFromV<Vec>;
template <class Real>
inline constexpr Tag<Real> tag;
template <class Real>
inline constexpr std::size_t lanes_of = hn::MaxLanes(Tag<Real>());
template <class Real>
inline constexpr bool is_double = std::is_same_v<Real, double>;

inline constexpr bool has_32_registers = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON;

template <class Real>
constexpr std::size_t padded(std::size_t count) {
  return (count + lanes_of<Real> - 1) / lanes_of<Real> * lanes_of<Real>;
}

template <class Real>
HWY_INLINE VecOf<Real> all(double value) {
  return hn::Set(tag<Real>, static_cast<Real>(value));
}
template <class Real>
HWY_INLINE VecOf<Real> zero() {
  return hn::Zero(tag<Real>);
}
template <class Real>
HWY_INLINE VecOf<Real> load(const Real* from) {
  return hn::LoadU(tag<Real>, from);
}
template <class Real>
HWY_INLINE void store(VecOf<Real> value, Real* to) {
  hn::StoreU(value, tag<Real>, to);
}
/// The first `count` lanes of `value`, and zeros.
template <class Vec>
HWY_INLINE Vec in_first_lanes(std::size_t count, Vec value) {
  return hn::IfThenElseZero(hn::FirstN(tag<RealOf<Vec>>, count), value);
}
template <class Vec>
HWY_INLINE double sum_of(Vec value) {
  return hn::GetLane(hn::SumOfLanes(tag<RealOf<Vec>>, value));
}

/// Fills `lanes` from numbers of their own type, or from doubles, which are rounded.
template <class Lanes, class From>
HWY_INLINE hn::Vec<Lanes> load_rounded(Lanes lanes, const From* from) {
  constexpr std::size_t count = hn::MaxLanes(Lanes());
  if constexpr (std::is_same_v<hn::TFromD<Lanes>, From>) {
    return hn::LoadU(lanes, from);
  } else if constexpr (count <= lanes_of<double>) {
    return hn::DemoteTo(lanes, hn::LoadU(hn::Rebind<double, Lanes>(), from));
  } else {
    const hn::Half<Lanes> half;
    return Combine(lanes, load_rounded(half, from + count / 2), load_rounded(half, from));
  }
}

template <class Vec>
HWY_INLINE void store_widened(Vec value, double* to) {
  using Lanes = hn::DFromV<Vec>;
  constexpr std::size_t count = hn::MaxLanes(Lanes());
  if constexpr (is_double<RealOf<Vec>>) {
    store(value, to);
  } else if constexpr (count <= lanes_of<double>) {
    store(hn::PromoteTo(tag<double>, value), to);
  } else {
    const hn::Half<Lanes> half;
    store_widened(LowerHalf(half, value), to);
    store_widened(UpperHalf(half, value), to + count / 2);
  }
}

/// As many lanes of Real as a vector has doubles.
template <class Real>
inline constexpr hn::Rebind<Real, Tag<double>> like_doubles;

/// The numbers in the kernel's precision: themselves, or a rounded copy in `room`. The count is
/// rounded up to whole vectors of doubles.
template <class Real>
HWY_INLINE const Real* in_precision(const double* numbers, std::size_t count, Real* room) {
  if constexpr (is_double<Real>) {
    return numbers;
  } else {
    for (std::size_t j = 0; j < count; j += lanes_of<double>)
      hn::StoreU(load_rounded(like_doubles<Real>, numbers + j), like_doubles<Real>, room + j);
    return room;
  }
}

/// A vector of doubles, from numbers of either type.
template <class Real>
HWY_INLINE VecOf<double> load_widened(const Real* from) {
  if constexpr (is_double<Real>) {
    return load(from);
  } else {
    return hn::PromoteTo(tag<double>, hn::LoadU(like_doubles<Real>, from));
  }
}

/// sums += terms.
template <class Real>
HWY_INLINE void add_widened(const Real* terms, std::size_t count, double* sums) {
  for (std::size_t j = 0; j < count; j += lanes_of<double>)
    store(load(sums + j) + load_widened(terms + j), sums + j);
}

/// What `decayed` takes for the factor 1 − shrink. In float32 that factor would lose most digits
/// of a small shrink, in the same direction at every step, so there the 1 is left out.
template <class Real>
constexpr double decay_of(double shrink) {
  return is_double<Real> ? 1 - shrink : -shrink;
}

/// (1 − shrink) θ + addend, where `decay` is decay_of(shrink).
template <class Vec>
HWY_INLINE Vec decayed(Vec theta, Vec decay, Vec addend) {
  const Vec sum = hn::MulAdd(decay, theta, addend);
  return is_double<RealOf<Vec>> ? sum : theta + sum;
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
