#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/math_test.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// 2^−|x|, tanh, and at the margin x log 2 the two smooth losses and minus their slopes.
template <class Real>
std::array<double, 6> functions_in(Real x) {
  constexpr std::size_t N = lanes_of<Real>;
  Real values[6 * N];
  for (Real& value : values) value = x;
  store(two_to_minus_abs(load(values)), values);
  apply_tanh(values + N, 1, N);
  find_losses(Loss::sigmoid, values + 2 * N, 1, values + 2 * N);
  find_losses(Loss::logistic, values + 3 * N, 1, values + 3 * N);
  descent_slopes(Loss::sigmoid, values + 4 * N, 1);
  descent_slopes(Loss::logistic, values + 5 * N, 1);
  return {values[0], values[N], values[2 * N], values[3 * N], values[4 * N], values[5 * N]};
}

std::array<double, 6> functions_at(Precision precision, double x) {
  return precision == Precision::float64 ? functions_in<double>(x) : functions_in<float>(x);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>

#include "kernels/simd.hpp"
#include "perfsweep/random.hpp"

namespace perfsweep::kernels {
namespace {

std::array<long double, 6> exactly_at(long double x) {
  const long double e = std::exp2(-std::abs(x));
  const long double sigmoid = (x > 0 ? e : 1) / (1 + e);
  const long double logistic = std::log1p(e) + (x > 0 ? 0 : -x * std::numbers::ln2_v<long double>);
  return {e, std::tanh(x), sigmoid, logistic, e / (1 + e) / (1 + e), sigmoid};
}

/// Below the smallest normal number, the kernels may give 0.
template <class Real>
double error_in_ulp(double found, long double exact) {
  const Real size = std::abs(static_cast<Real>(exact));
  constexpr Real smallest = std::numeric_limits<Real>::min();
  if (size < smallest) return std::abs(found) <= smallest ? 0 : infinity;
  const double error =
      std::abs(found - exact) / (std::nextafter(size, static_cast<Real>(infinity)) - size);
  return std::isnan(error) ? infinity : error;
}

template <class Real>
void expect_few_ulp(Precision precision) {
  constexpr std::array<double, 6> allowed = {3, 4, 4, 5, 6, 4};
  constexpr int range = std::numeric_limits<Real>::max_exponent - 4;
  for (const Target target : available_targets()) {
    if (target == Target::reference) continue;
    const auto functions = PERFSWEEP_FOR_TARGET(target, functions_at);
    std::array<double, 6> worst{};
    Random random(0, Purpose::check);
    for (int i = 0; i < 20'000; ++i) {
      const double u = 2 * random.uniform() - 1;
      for (const Real x : {u, 25 * u, 1.1 * range * u, std::ldexp(u, i % (2 * range) - range)}) {
        const auto found = functions(precision, x);
        const auto exact = exactly_at(x);
        for (std::size_t f = 0; f < worst.size(); ++f) {
          worst[f] = std::max(worst[f], error_in_ulp<Real>(found[f], exact[f]));
        }
      }
    }
    for (std::size_t f = 0; f < worst.size(); ++f) {
      EXPECT_LE(worst[f], allowed[f]) << "function " << f << " on " << name_of(target);
    }
    ::testing::Test::RecordProperty(std::string(name_of(target)), ::testing::PrintToString(worst));
  }
}

TEST(VectorMath, StaysWithinAFewUlpEverywhere) { expect_few_ulp<double>(Precision::float64); }
TEST(VectorMath, StaysWithinAFewUlpInFloat32) { expect_few_ulp<float>(Precision::float32); }

TEST(VectorMath, HasTheRightLimitsAndKeepsNaN) {
  for (const Target target : available_targets()) {
    if (target == Target::reference) continue;
    for (const Precision precision : {Precision::float64, Precision::float32}) {
      const auto functions = std::bind_front(PERFSWEEP_FOR_TARGET(target, functions_at), precision);
      EXPECT_EQ(functions(infinity), (std::array<double, 6>{0, 1, 0, 0, 0, 0}));
      EXPECT_EQ(functions(-infinity), (std::array<double, 6>{0, -1, 1, infinity, 0, 1}));
      EXPECT_EQ(functions(0)[0], 1);
      EXPECT_EQ(functions(0)[1], 0);
      for (const double value : functions(not_a_number)) EXPECT_TRUE(std::isnan(value));
    }
  }
}

}  // namespace
}  // namespace perfsweep::kernels
#endif
