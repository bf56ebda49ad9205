// exp, tanh and the losses. Each costs one division, and each turns NaN into NaN.
#if defined(PERFSWEEP_KERNELS_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_MATH
#undef PERFSWEEP_KERNELS_MATH
#else
#define PERFSWEEP_KERNELS_MATH
#endif

#include <hwy/contrib/math/math-inl.h>

#include <limits>
#include <numbers>

#include "kernels/settings.hpp"
#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// eˣ = scale · (even + odd) / (even − odd), with scale = 2ᵏ and two polynomials in x − k log 2.
template <class Vec>
struct Ratio {
  Vec scale, even, odd;
};

template <class Real>
inline constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
template <class Real>
inline constexpr int exponent_bias = std::numeric_limits<Real>::max_exponent - 1;
/// Adding this rounds to a whole number k, and leaves the exponent bits of 2ᵏ in the lowest bits.
template <class Real>
inline constexpr double rounder = (3LL << (fraction_bits<Real> - 1)) + exponent_bias<Real>;

/// The ratio for r = unit · rest, where |r| ≤ ½ log 2, so that odd / even is tanh(r/2). In float64
/// it interpolates at 0 and four Chebyshev points of r², with a relative error below 1e-17. In
/// float32 it is Padé's y (15 + y²) / (15 + 6y²) for y = r/2, with one below 2e-8.
template <class Vec, class Real = RealOf<Vec>>
HWY_INLINE Ratio<Vec> ratio_of(double unit, Vec biased, Vec rest) {
  const double square = unit * unit;
  const Vec z = rest * rest;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Tag<Real>>(), biased);
  const Vec scale = hn::BitCast(tag<Real>, hn::ShiftLeft<fraction_bits<Real>>(bits));
  if constexpr (is_double<Real>) {
    const double constant = 1008.2982749302679 / (square * square);
    const Vec odd = hn::MulAdd(z, all<Real>(0.0333185527533003 * unit),
                               all<Real>(14.00266299067279 * unit / square));
    return {scale, hn::MulAdd(z + all<Real>(112.03018222553312 / square), z, all<Real>(constant)),
            rest * hn::MulAdd(odd, z, all<Real>(constant * unit / 2))};
  } else {
    return {scale, z + all<Real>(10 / square),
            rest * hn::MulAdd(z, all<Real>(unit / 12), all<Real>(5 / unit))};
  }
}

/// min(|x|, limit), or NaN for NaN.
template <class Vec>
HWY_INLINE Vec magnitude_up_to(double limit, Vec x) {
  const Vec most = all<RealOf<Vec>>(limit);
#if HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::Min(most, hn::Abs(x));  // x86 gives the second operand if either is NaN
#else
  return hn::IfThenElse(hn::Abs(x) > most, most, hn::Abs(x));
#endif
}

/// The ratios for 2^−|x|, which cannot overflow. Below the smallest normal number the scale is 0.
/// Several vectors go through each stage together: a processor does not look far enough ahead to
/// overlap chains this long by itself.
template <class Vec, std::size_t Count, class Real = RealOf<Vec>>
HWY_INLINE void approximate(const Vec (&x)[Count], Ratio<Vec> (&p)[Count]) {
  Vec rest[Count];
  Vec biased[Count];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    rest[i] = magnitude_up_to(exponent_bias<Real>, x[i]);
    biased[i] = all<Real>(rounder<Real>) - rest[i];
  }
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i)
    rest[i] = (all<Real>(rounder<Real>) - biased[i]) - rest[i];  // Both are exact.
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) p[i] = ratio_of(std::numbers::ln2, biased[i], rest[i]);
}

template <class Vec>
HWY_INLINE Ratio<Vec> approximate(Vec x) {
  const Vec given[1] = {x};
  Ratio<Vec> p[1];
  approximate(given, p);
  return p[0];
}

template <class Vec>
HWY_INLINE Vec two_to_minus_abs(Vec x) {
  const Ratio<Vec> p = approximate(x);
  return p.scale * (p.even + p.odd) / (p.even - p.odd);
}

inline constexpr std::size_t overlapped = has_32_registers ? 5 : 3;

/// tanh of `count` vectors, `stride` apart. For e = exp(2|x|), (e − 1) / (e + 1) multiplies out to
/// (h + odd) / (h + even) with h = ½(scale − 1)(even + odd), in which nothing cancels near 0.
template <std::size_t Count = overlapped, class Real>
HWY_INLINE void apply_tanh(Real* values, std::size_t count, std::size_t stride) {
  using Vec = VecOf<Real>;
  const Vec halving_rounder = all<Real>(rounder<Real> - 1);
  for (; count >= Count; count -= Count, values += Count * stride) {
    Vec rest[Count];
    Vec biased[Count];
    Ratio<Vec> p[Count];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      rest[i] = magnitude_up_to(22, load(values + i * stride));  // tanh 22 rounds to 1
      biased[i] = hn::MulAdd(rest[i], all<Real>(2 * std::numbers::log2e), halving_rounder);
    }
    // tanh flattens faster than the rounding error of k log 2 grows.
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      rest[i] =
          hn::NegMulAdd(biased[i] - halving_rounder, all<Real>(std::numbers::ln2 / 2), rest[i]);
    }
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) p[i] = ratio_of(2, biased[i], rest[i]);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      const Vec factor = p[i].scale - all<Real>(0.5);
      const Vec sum = p[i].even + p[i].odd;
      const Vec size = hn::MulAdd(factor, sum, p[i].odd) / hn::MulAdd(factor, sum, p[i].even);
      store(hn::CopySign(size, load(values + i * stride)), values + i * stride);
    }
  }
  if constexpr (Count > 1) apply_tanh<1>(values, count, stride);
}

/// The functions below take a margin u times this. In units of log 2, the whole part of an exponent
/// is split off exactly, and the factor costs nothing where u is a product anyway.
constexpr double margin_scale(Loss loss) { return loss == Loss::hinge ? 1 : std::numbers::log2e; }

/// −φ′(u) of a smooth loss, given p = approximate(margin).
template <Loss loss, class Vec>
HWY_INLINE Vec smooth_slope(const Ratio<Vec>& p, Vec margin) {
  const Vec top = p.scale * (p.even + p.odd);
  const Vec bottom = p.even - p.odd;  // exp(−|u|) = top / bottom
  const Vec total = top + bottom;
  if constexpr (loss == Loss::sigmoid) return top * bottom / (total * total);
  return hn::IfThenElse(margin > zero<RealOf<Vec>>(), top, bottom) / total;
}

template <Loss loss, std::size_t Count, class Real>
HWY_INLINE void smooth_slopes(Real* margins, std::size_t count) {
  constexpr std::size_t N = lanes_of<Real>;
  for (; count >= Count; count -= Count, margins += Count * N) {
    VecOf<Real> u[Count];
    Ratio<VecOf<Real>> p[Count];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) u[i] = load(margins + i * N);
    approximate(u, p);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i)
      store(smooth_slope<loss>(p[i], load(margins + i * N)), margins + i * N);
  }
  if constexpr (Count > 1) smooth_slopes<loss, 1>(margins, count);
}

/// Each of `count` neighbouring vectors of margins gives way to −φ′(u). For `sigmoid`, that is also
/// the derivative of 1 / (1 + e⁻ᵘ).
template <class Real>
HWY_NOINLINE void descent_slopes(Loss loss, Real* margins, std::size_t count) {
  if (loss == Loss::sigmoid) return smooth_slopes<Loss::sigmoid, 4>(margins, count);
  if (loss == Loss::logistic) return smooth_slopes<Loss::logistic, 4>(margins, count);
  for (; count > 0; --count, margins += lanes_of<Real>)
    store(hn::IfThenElseZero(load(margins) < all<Real>(1), all<Real>(1)), margins);
}

/// φ(u) for `count` neighbouring vectors of margins, which the losses may overwrite.
template <class Real>
HWY_NOINLINE void find_losses(Loss loss, const Real* margins, std::size_t count, Real* losses) {
  constexpr std::size_t N = lanes_of<Real>;
  if (loss == Loss::sigmoid) {
    for (std::size_t at = 0; at < count * N; at += N) store(load(margins + at), losses + at);
    return descent_slopes(Loss::logistic, losses, count);
  }
  for (std::size_t at = 0; at < count * N; at += N) {
    const VecOf<Real> u = load(margins + at);
    if (loss == Loss::hinge) {
      store(hn::IfThenZeroElse(u > all<Real>(1), all<Real>(1) - u), losses + at);
    } else {
      const auto below_zero =
          hn::IfThenZeroElse(u > zero<Real>(), u * all<Real>(std::numbers::ln2));
      store(hn::Log1p(tag<Real>, two_to_minus_abs(u)) - below_zero, losses + at);
    }
  }
}

/// Adds the losses and the right predictions of `count` vectors of rows to the totals. A label of 0
/// marks a lane that holds no row.
template <class Real>
HWY_INLINE void tally(const Real* losses, const Real* scores, const Real* labels, std::size_t count,
                      Totals& totals) {
  VecOf<Real> loss = zero<Real>();
  VecOf<Real> correct = zero<Real>();
  for (std::size_t at = 0; at < count * lanes_of<Real>; at += lanes_of<Real>) {
    const auto label = load(labels + at);
    loss = loss + hn::IfThenZeroElse(label == zero<Real>(), load(losses + at));
    const auto predicted =
        hn::IfThenElse(load(scores + at) > zero<Real>(), all<Real>(1), all<Real>(-1));
    correct = correct + hn::IfThenElseZero(predicted == label, all<Real>(1));
  }
  totals.loss += sum_of(loss);
  totals.correct += sum_of(correct);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
