// The element-wise operations of a traced program.
#if defined(PERFSWEEP_KERNELS_ELEMENTWISE) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_ELEMENTWISE
#undef PERFSWEEP_KERNELS_ELEMENTWISE
#else
#define PERFSWEEP_KERNELS_ELEMENTWISE
#endif

#include <hwy/contrib/math/math-inl.h>

#include "kernels/instruction.hpp"
#include "kernels/vector-inl.hpp"
#include "perfsweep/settings.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

using program::Op;

/// Highway's functions are accurate within a range, and know nothing of infinities and NaN.
struct Range {
  double low, high;
};

template <class Real>
constexpr Range vector_range(Op op) {
  const double exponent = is_double<Real> ? 700 : 80, huge = is_double<Real> ? 1e300 : 1e36;
  if (op == Op::exp || op == Op::expm1) return {-exponent, exponent};
  if (op == Op::log) return {1 / huge, huge};
  if (op == Op::log1p) return {0, huge};
  if (op == Op::tanh) return {-exponent / 2, exponent / 2};
  return {-3e4, 3e4};
}

/// As in NumPy, NaN wins.
template <class Vec>
HWY_INLINE Vec larger(Vec a, Vec b) {
  return hn::IfThenElse(hn::Or(a > b, hn::IsNaN(a)), a, b);
}

template <Op op, class Vec, class Real = RealOf<Vec>>
HWY_INLINE Vec compute(Vec a, [[maybe_unused]] Vec b, [[maybe_unused]] Vec c) {
  if constexpr (op == Op::negative) return hn::Neg(a);
  if constexpr (op == Op::absolute) return hn::Abs(a);
  if constexpr (op == Op::sign)
    return hn::IfThenElse(hn::Abs(a) > zero<Real>(), hn::CopySign(all<Real>(1), a), a);
  if constexpr (op == Op::sqrt) return hn::Sqrt(a);
  if constexpr (op == Op::exp) return hn::Exp(tag<Real>, a);
  if constexpr (op == Op::expm1) return hn::Expm1(tag<Real>, a);
  if constexpr (op == Op::log) return hn::Log(tag<Real>, a);
  if constexpr (op == Op::log1p) return hn::Log1p(tag<Real>, a);
  if constexpr (op == Op::sin) return hn::Sin(tag<Real>, a);
  if constexpr (op == Op::cos) return hn::Cos(tag<Real>, a);
  if constexpr (op == Op::tanh) return hn::Tanh(tag<Real>, a);
  if constexpr (op == Op::add) return a + b;
  if constexpr (op == Op::subtract) return a - b;
  if constexpr (op == Op::multiply) return a * b;
  if constexpr (op == Op::divide) return a / b;
  if constexpr (op == Op::maximum) return larger(a, b);
  if constexpr (op == Op::minimum) return hn::IfThenElse(hn::Or(a < b, hn::IsNaN(a)), a, b);
  if constexpr (op == Op::less) return hn::IfThenElseZero(a < b, all<Real>(1));
  if constexpr (op == Op::less_equal) return hn::IfThenElseZero(a <= b, all<Real>(1));
  if constexpr (op == Op::equal) return hn::IfThenElseZero(a == b, all<Real>(1));
  if constexpr (op == Op::chain) return hn::IfThenZeroElse(a == zero<Real>(), a * b);
  if constexpr (op == Op::where) return hn::IfThenElse(a == zero<Real>(), c, b);
  if constexpr (op == Op::multiply_add) return a * b + c;
}

/// An operation with fewer than three operands has its last one again.
template <class Real, Op op>
void in_vectors(const Instruction& instruction) {
  const auto [a, b, c] = instruction.operands;
  const std::size_t length = instruction.row_length;
  Real* result = instruction.result_as<Real>();
  for (std::size_t row = 0, rows = instruction.rows; row < rows; ++row, result += length) {
    const Real* x = a.as<Real>() + row * a.row_step;
    const Real* y = b.as<Real>() + row * b.row_step;
    const Real* z = c.as<Real>() + row * c.row_step;
    _Pragma("GCC unroll 4") for (std::size_t i = 0; i < length; i += lanes_of<Real>) {
      store(compute<op>(load(x + i), load(y + i), load(z + i)), result + i);
    }
  }
}

/// A number outside the vector function's range goes to the C library, whatever its neighbours are.
template <class Real, Op op>
void in_vectors_within_range(const Instruction& instruction) {
  constexpr std::size_t N = lanes_of<Real>;
  constexpr Range range = vector_range<Real>(op);
  const Real* values = instruction.operands[0].as<Real>();
  Real* result = instruction.result_as<Real>();
  for (std::size_t at = 0, count = instruction.count; at < count; at += N) {
    const auto x = load(values + at);
    const auto within = hn::And(x >= all<Real>(range.low), x <= all<Real>(range.high));
    store(compute<op>(hn::IfThenElse(within, x, all<Real>(1)), x, x), result + at);
    if (HWY_LIKELY(hn::AllTrue(tag<Real>, within))) continue;
    HWY_ALIGN Real given[N];
    store(x, given);
    for (std::size_t i = 0; i < std::min(N, count - at); ++i) {
      if (given[i] >= Real(range.low) && given[i] <= Real(range.high)) continue;
      result[at + i] = program::scalar_function(op)(given[i], 0, 0);
    }
  }
}

template <class Real>
void one_by_one(const Instruction& instruction) {
  const program::ScalarFunction function = program::scalar_function(instruction.node->op);
  const auto [a, b, c] = instruction.operands;
  for (std::size_t row = 0, at = 0; at < instruction.count; ++row) {
    for (std::size_t i = 0; i < instruction.row_length && at < instruction.count; ++i, ++at) {
      instruction.result_as<Real>()[at] =
          function(a.as<Real>()[row * a.row_step + i], b.as<Real>()[row * b.row_step + i], 0);
    }
  }
}

template <class Real, Op... Ops>
Instruction::Code find_in_vectors(Op op, Instruction::Code otherwise) {
  ((otherwise = op == Ops ? &in_vectors<Real, Ops> : otherwise), ...);
  return otherwise;
}

template <class Real, Op... Ops>
Instruction::Code find_within_range(Op op, Instruction::Code otherwise) {
  ((otherwise = op == Ops ? &in_vectors_within_range<Real, Ops> : otherwise), ...);
  return otherwise;
}

template <class Real>
Instruction::Code elementwise_code(Op op) {
  using enum Op;
  return find_in_vectors<Real, negative, absolute, sign, sqrt, add, subtract, multiply, divide,
                         maximum, minimum, less, less_equal, equal, chain, where, multiply_add>(
      op, find_within_range<Real, exp, expm1, log, log1p, sin, cos, tanh>(op, one_by_one<Real>));
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
