// exp, tanh and the losses. Each costs one division, and each turns NaN into NaN.
#if defined(PERFSWEEP_KERNELS_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_MATH
#undef PERFSWEEP_KERNELS_MATH
#else
#define PERFSWEEP_KERNELS_MATH
#endif

#include <hwy/contrib/math/math-inl.h>

#include <cstdint>
#include <numbers>

#include "kernels/settings.hpp"
#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// eˣ = scale · (even + odd) / (even − odd), with scale = 2ᵏ and two polynomials in r = x − k
/// log 2.
struct Ratio {
  Vec scale, even, odd;
};

/// The ratio for r = Unit · rest. odd / even interpolates tanh(r/2) at 0 and four Chebyshev points
/// of r²; for |r| ≤ ½ log 2 its relative error is below 1e-17. The exponent bits of the scale are
/// the lowest bits of `biased`.
template <int Unit>
HWY_INLINE Ratio ratio_of(Vec biased, Vec rest) {
  constexpr double square = Unit * Unit;
  constexpr double constant = 1008.2982749302679 / (square * square);
  const Vec z = rest * rest;
  const Vec odd =
      hn::MulAdd(z, all(0.0333185527533003 * Unit), all(14.00266299067279 * Unit / square));
  return {hn::BitCast(tag, hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<Tag>(), biased))),
          hn::MulAdd(z + all(112.03018222553312 / square), z, all(constant)),
          rest * hn::MulAdd(odd, z, all(constant * Unit / 2))};
}

/// min(|x|, limit), or NaN for NaN.
HWY_INLINE Vec magnitude_up_to(double limit, Vec x) {
#if HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::Min(all(limit), hn::Abs(x));  // x86 gives the second operand if either is NaN
#else
  return hn::IfThenElse(hn::Abs(x) > all(limit), all(limit), hn::Abs(x));
#endif
}

/// Adding this rounds to a whole number k, and leaves the exponent bits of 2ᵏ in the lowest bits.
inline constexpr double rounder = 0x1.8p52 + 1023;

/// The ratios for exp(−|x|), which cannot overflow. Below the smallest normal number the scale
/// is 0. Several vectors go through each stage together: a processor does not look far enough ahead
/// to overlap chains this long by itself.
template <std::size_t Count>
HWY_INLINE void approximate(const Vec (&x)[Count], Ratio (&p)[Count]) {
  Vec r[Count];
  Vec biased[Count];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    r[i] = magnitude_up_to(709.1, x[i]);  // k = −1023 has the exponent bits of zero
    biased[i] = hn::NegMulAdd(r[i], all(std::numbers::log2e), all(rounder));
  }
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    const Vec minus_k = all(rounder) - biased[i];
    // log 2 in two parts, of which the first has an exact product with k.
    r[i] = hn::MulAdd(minus_k, all(0x1.a39ef35793c76p-33),
                      hn::MulSub(minus_k, all(0x1.62e42feep-1), r[i]));
  }
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) p[i] = ratio_of<1>(biased[i], r[i]);
}

HWY_INLINE Ratio approximate(Vec x) {
  Ratio p[1];
  approximate({x}, p);
  return p[0];
}

inline constexpr std::size_t overlapped = has_32_registers ? 5 : 3;

HWY_INLINE Vec value_of(const Ratio& p) { return p.scale * (p.even + p.odd) / (p.even - p.odd); }
HWY_INLINE Vec exp_minus_abs(Vec x) { return value_of(approximate(x)); }

/// tanh of `count` vectors, `stride` apart. For e = exp(2|x|), (e − 1) / (e + 1) multiplies out to
/// (h + odd) / (h + even) with h = ½(scale − 1)(even + odd), in which nothing cancels near 0.
template <std::size_t Count = overlapped>
HWY_INLINE void apply_tanh(double* values, std::size_t count, std::size_t stride) {
  const Vec halving_rounder = all(rounder - 1);
  for (; count >= Count; count -= Count, values += Count * stride) {
    Vec rest[Count];
    Vec biased[Count];
    Ratio p[Count];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      rest[i] = magnitude_up_to(22, load(values + i * stride));  // tanh 22 rounds to 1
      biased[i] = hn::MulAdd(rest[i], all(2 * std::numbers::log2e), halving_rounder);
    }
    // tanh flattens faster than the error of k log 2 grows, so one part of log 2 is enough.
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      rest[i] = hn::NegMulAdd(biased[i] - halving_rounder, all(std::numbers::ln2 / 2), rest[i]);
    }
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) p[i] = ratio_of<2>(biased[i], rest[i]);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      const Vec factor = p[i].scale - all(0.5);
      const Vec sum = p[i].even + p[i].odd;
      const Vec size = hn::MulAdd(factor, sum, p[i].odd) / hn::MulAdd(factor, sum, p[i].even);
      store(hn::CopySign(size, load(values + i * stride)), values + i * stride);
    }
  }
  if constexpr (Count > 1) apply_tanh<1>(values, count, stride);
}

/// −factor · φ′(u) for the margin u, given p = approximate(u).
HWY_INLINE Vec smooth_slope(Loss loss, const Ratio& p, Vec u, Vec factor) {
  const Vec sum = p.even + p.odd;
  const Vec bottom = p.even - p.odd;  // exp(−|u|) = scale · sum / bottom
  const Vec total = hn::MulAdd(p.scale, sum, bottom);
  if (loss == Loss::sigmoid) return (p.scale * sum) * (bottom * factor) / (total * total);
  return hn::IfThenElse(u > zero(), p.scale * sum, bottom) * factor / total;
}

/// −factor · φ′(u). For `sigmoid`, −φ′ is also the derivative of 1 / (1 + e⁻ᵘ).
HWY_INLINE Vec descent_slope(Loss loss, Vec u, Vec factor) {
  if (loss == Loss::hinge) return hn::IfThenElseZero(u < all(1), factor);
  return smooth_slope(loss, approximate(u), u, factor);
}

/// φ(u), given p = approximate(u).
HWY_INLINE Vec smooth_loss(Loss loss, const Ratio& p, Vec u) {
  if (loss == Loss::sigmoid) return smooth_slope(Loss::logistic, p, u, all(1));
  return hn::Log1p(tag, value_of(p)) - hn::IfThenZeroElse(u > zero(), u);
}

HWY_INLINE Vec loss_of(Loss loss, Vec u) {
  if (loss == Loss::hinge) return hn::IfThenZeroElse(u > all(1), all(1) - u);
  return smooth_loss(loss, approximate(u), u);
}

inline constexpr std::size_t overlapped_slopes = overlapped - 1;

/// Each of `Count` vectors of margins, `Stride` apart, gives way to its `descent_slope`.
template <std::size_t Count, std::size_t Stride = N, bool WithLosses = false>
HWY_NOINLINE void descent_slopes_of_few(Loss loss, double* margins, const double* factors,
                                        double* losses = nullptr) {
  Vec u[Count];
  Ratio p[Count];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) u[i] = load(margins + i * Stride);
  if (loss == Loss::hinge) {
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      if (WithLosses) store(loss_of(loss, u[i]), losses + i * Stride);
      store(descent_slope(loss, u[i], load(factors + i * Stride)), margins + i * Stride);
    }
    return;
  }
  approximate(u, p);
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    if (WithLosses) store(smooth_loss(loss, p[i], u[i]), losses + i * Stride);
    store(smooth_slope(loss, p[i], u[i], load(factors + i * Stride)), margins + i * Stride);
  }
}

/// The same for `count` neighbouring vectors. `losses` may be null.
template <std::size_t Count = overlapped_slopes>
HWY_INLINE void descent_slopes_of_many(Loss loss, double* margins, const double* factors,
                                       std::size_t count, double* losses) {
  for (; count >= Count; count -= Count, margins += Count * N, factors += Count * N) {
    if (losses == nullptr) {
      descent_slopes_of_few<Count>(loss, margins, factors);
    } else {
      descent_slopes_of_few<Count, N, true>(loss, margins, factors, losses);
      losses += Count * N;
    }
  }
  if constexpr (Count > 1) descent_slopes_of_many<1>(loss, margins, factors, count, losses);
}

/// Adds up the loss and the right predictions, in each lane by itself.
struct Tally {
  HWY_INLINE Tally() : loss(zero()), correct(zero()) {}

  /// A label of 0 marks a lane that holds no row.
  HWY_INLINE void add(Vec row_loss, Vec score, Vec label) {
    loss = loss + hn::IfThenZeroElse(label == zero(), row_loss);
    const Vec predicted = hn::IfThenElse(score > zero(), all(1), all(-1));
    correct = correct + hn::IfThenElseZero(predicted == label, all(1));
  }
  HWY_INLINE Totals totals() const { return {sum_of(loss), sum_of(correct)}; }

  Vec loss, correct;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
