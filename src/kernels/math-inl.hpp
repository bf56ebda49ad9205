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

#include "kernels/shapes.hpp"
#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::HWY_NAMESPACE {

/// eˣ = scale · (even + odd) / (even − odd), with scale = 2ᵏ and the [6/6] Padé approximant at
/// r = x − k log 2. For |r| ≤ ½ log 2 the approximant's relative error is below 2e-19.
struct Pade {
  Vec scale, even, odd;
};

/// The approximants of exp(−|x|), which cannot overflow. Below the smallest normal number the scale
/// is 0. Several vectors go through each stage together: a processor does not look far enough ahead
/// to overlap chains this long by itself.
template <std::size_t Count>
HWY_INLINE void approximate(const Vec (&x)[Count], Pade (&p)[Count]) {
  const Vec limit = all(709.1);  // k = −1023, whose exponent bits are those of zero
  // Adding this rounds to a whole number and leaves k's biased exponent in the lowest bits.
  const Vec rounder = all(0x1.8p52 + 1023);
  const hn::RebindToUnsigned<Tag> bits;
  Vec r[Count];
  Vec biased[Count];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    r[i] = hn::IfThenElse(hn::Abs(x[i]) > limit, limit, hn::Abs(x[i]));
    biased[i] = hn::NegMulAdd(r[i], all(std::numbers::log2e), rounder);
  }
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    const Vec minus_k = rounder - biased[i];
    // log 2 in two parts, of which the first has an exact product with k.
    r[i] = hn::MulAdd(minus_k, all(0x1.a39ef35793c76p-33),
                      hn::MulSub(minus_k, all(0x1.62e42feep-1), r[i]));
  }
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) {
    const Vec r2 = r[i] * r[i];
    p[i] = {hn::BitCast(tag, hn::ShiftLeft<52>(hn::BitCast(bits, biased[i]))),
            hn::MulAdd(hn::MulAdd(r2 + all(840), r2, all(75600)), r2, all(665280)),
            r[i] * hn::MulAdd(hn::MulAdd(r2, all(42), all(10080)), r2, all(332640))};
  }
}

HWY_INLINE Pade approximate(Vec x) {
  Pade p[1];
  approximate({x}, p);
  return p[0];
}

inline constexpr std::size_t overlapped = has_32_registers ? 5 : 3;

HWY_INLINE Vec exp_minus_abs(Vec x) {
  const Pade p = approximate(x);
  return p.scale * (p.even + p.odd) / (p.even - p.odd);
}

/// tanh of `count` vectors, `stride` apart. It is (1 − e) / (1 + e) for e = exp(−2|x|), multiplied
/// out so that nothing cancels near 0.
template <std::size_t Count = overlapped>
HWY_INLINE void apply_tanh(double* values, std::size_t count, std::size_t stride) {
  Vec top[Count];
  Vec bottom[Count];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < Count; ++i) top[i] = bottom[i] = zero();
  // A group's divisions wait for the next round, where they overlap the next group's polynomials.
  const std::size_t groups = count / Count;
  for (std::size_t group = 0; group <= groups; ++group) {
    double* current = values + group * Count * stride;
    if (group > 0) {
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < Count; ++i)
        store(top[i] / bottom[i], current - (Count - i) * stride);
    }
    if (group == groups) break;
    Vec doubled[Count];
    Pade p[Count];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i)
      doubled[i] = load(current + i * stride) + load(current + i * stride);
    approximate(doubled, p);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) {
      const Vec sum = p[i].even + p[i].odd;
      const Vec gap = p[i].odd + p[i].odd;
      top[i] = hn::CopySign(hn::MulSub(all(1) - p[i].scale, sum, gap), doubled[i]);
      bottom[i] = hn::MulSub(all(1) + p[i].scale, sum, gap);
    }
  }
  if constexpr (Count > 1) apply_tanh<1>(values + groups * Count * stride, count % Count, stride);
}

/// −factor · φ′(u) for the margin u, given p = approximate(u).
HWY_INLINE Vec smooth_slope(Loss loss, const Pade& p, Vec u, Vec factor) {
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

/// The same for `count` vectors, each margin giving way to its slope.
HWY_INLINE void apply_descent_slope(Loss loss, double* margins, const double* factors,
                                    std::size_t count) {
  constexpr std::size_t Count = overlapped - 1;
  for (; count >= Count && loss != Loss::hinge; count -= Count) {
    Vec u[Count];
    Pade p[Count];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i) u[i] = load(margins + i * N);
    approximate(u, p);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < Count; ++i, margins += N, factors += N) {
      store(smooth_slope(loss, p[i], u[i], load(factors)), margins);
    }
  }
  for (std::size_t i = 0; i < count * N; i += N) {
    store(descent_slope(loss, load(margins + i), load(factors + i)), margins + i);
  }
}

/// φ(u).
HWY_INLINE Vec loss_of(Loss loss, Vec u) {
  if (loss == Loss::hinge) return hn::IfThenZeroElse(u > all(1), all(1) - u);
  if (loss == Loss::sigmoid) return descent_slope(Loss::logistic, u, all(1));
  return hn::Log1p(tag, exp_minus_abs(u)) - hn::IfThenZeroElse(u > zero(), u);
}

/// Adds up the loss and the right predictions of rows that come a vector at a time.
class Tally {
 public:
  HWY_INLINE Tally() : loss_(zero()), correct_(zero()) {}

  /// A label of 0 marks a lane that holds no row.
  HWY_INLINE void add(Loss loss, Vec margin, Vec score, Vec label) {
    loss_ = loss_ + hn::IfThenZeroElse(label == zero(), loss_of(loss, margin));
    const Vec predicted = hn::IfThenElse(score > zero(), all(1), all(-1));
    correct_ = correct_ + hn::IfThenElseZero(predicted == label, all(1));
  }
  HWY_INLINE Totals totals() const { return {sum_of(loss_), sum_of(correct_)}; }

 private:
  Vec loss_, correct_;
};

}  // namespace perfsweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
