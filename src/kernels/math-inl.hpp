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

/// Takes −|x|, so nothing overflows. Below the smallest normal number the scale is 0.
HWY_INLINE Pade pade_of_minus(Vec magnitude) {
  const Vec limit = all(709.1);  // k = −1023, whose exponent bits are those of zero
  const Vec x = hn::IfThenElse(magnitude > limit, limit, magnitude);
  // Adding this rounds to a whole number and leaves k's biased exponent in the lowest bits.
  const Vec rounder = all(0x1.8p52 + 1023);
  const Vec biased = hn::NegMulAdd(x, all(std::numbers::log2e), rounder);
  const Vec minus_k = rounder - biased;
  // log 2 in two parts, of which the first has an exact product with k.
  const Vec r =
      hn::MulAdd(minus_k, all(0x1.a39ef35793c76p-33), hn::MulSub(minus_k, all(0x1.62e42feep-1), x));
  const Vec r2 = r * r;
  const hn::RebindToUnsigned<Tag> bits;
  return {hn::BitCast(tag, hn::ShiftLeft<52>(hn::BitCast(bits, biased))),
          hn::MulAdd(hn::MulAdd(r2 + all(840), r2, all(75600)), r2, all(665280)),
          r * hn::MulAdd(hn::MulAdd(r2, all(42), all(10080)), r2, all(332640))};
}

/// exp(−|x|) = top / bottom.
struct Fraction {
  Vec top, bottom;
};

HWY_INLINE Fraction exp_fraction(Vec x) {
  const Pade p = pade_of_minus(hn::Abs(x));
  return {p.scale * (p.even + p.odd), p.even - p.odd};
}

HWY_INLINE Vec exp_minus_abs(Vec x) {
  const Fraction e = exp_fraction(x);
  return e.top / e.bottom;
}

/// (1 − e) / (1 + e) for e = exp(−2|x|), multiplied out so that nothing cancels near 0.
HWY_INLINE Vec tanh_of(Vec x) {
  const Pade p = pade_of_minus(hn::Abs(x + x));
  const Vec less = all(1) - p.scale;
  const Vec more = all(1) + p.scale;
  return hn::CopySign(
      hn::NegMulAdd(more, p.odd, less * p.even) / hn::NegMulAdd(less, p.odd, more * p.even), x);
}

/// −factor · φ′(u) for the margin u. For `sigmoid`, −φ′ is also the derivative of 1 / (1 + e⁻ᵘ).
HWY_INLINE Vec descent_slope(Loss loss, Vec u, Vec factor) {
  if (loss == Loss::hinge) return hn::IfThenElseZero(u < all(1), factor);
  const Fraction e = exp_fraction(u);
  const Vec total = e.top + e.bottom;
  if (loss == Loss::sigmoid) return e.top * (e.bottom * factor) / (total * total);
  return hn::IfThenElse(u > zero(), e.top, e.bottom) * factor / total;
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
