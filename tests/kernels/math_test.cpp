#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/math_test.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// exp(−|x|), tanh, the two smooth losses and minus their slopes.
std::array<double, 6> functions_at(double x) {
  const Vec u = all(x);
  double tanh[N];
  store(u, tanh);
  apply_tanh(tanh, 1, N);
  return {hn::GetLane(exp_minus_abs(u)),
          tanh[0],
          hn::GetLane(loss_of(Loss::sigmoid, u)),
          hn::GetLane(loss_of(Loss::logistic, u)),
          hn::GetLane(descent_slope(Loss::sigmoid, u, all(1))),
          hn::GetLane(descent_slope(Loss::logistic, u, all(1)))};
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "kernels/simd.hpp"
#include "perfsweep/random.hpp"

namespace perfsweep::kernels {
namespace {

std::array<long double, 6> exactly_at(long double x) {
  const long double e = std::exp(-std::abs(x));
  const long double sigmoid = (x > 0 ? e : 1) / (1 + e);
  return {e,      std::tanh(x), sigmoid, std::log1p(e) + (x > 0 ? 0 : -x), e / (1 + e) / (1 + e),
          sigmoid};
}

/// Below the smallest normal number, the kernels may give 0.
double error_in_ulp(double found, long double exact) {
  const double size = std::abs(static_cast<double>(exact));
  constexpr double smallest = std::numeric_limits<double>::min();
  if (size < smallest) return std::abs(found) <= smallest ? 0 : infinity;
  const double error = std::abs(found - exact) / (std::nextafter(size, infinity) - size);
  return std::isnan(error) ? infinity : error;
}

TEST(VectorMath, StaysWithinAFewUlpEverywhere) {
  constexpr std::array<double, 6> allowed = {3, 4, 3, 5, 5, 3};
  for (const Target target : available_targets()) {
    if (target == Target::reference) continue;
    const auto functions = PERFSWEEP_FOR_TARGET(target, functions_at);
    std::array<double, 6> worst{};
    Random random(0, Purpose::check);
    for (int i = 0; i < 20'000; ++i) {
      const double u = 2 * random.uniform() - 1;
      for (const double x : {u, 25 * u, 760 * u, std::ldexp(u, i % 2040 - 1020)}) {
        const auto found = functions(x);
        const auto exact = exactly_at(x);
        for (std::size_t f = 0; f < worst.size(); ++f) {
          worst[f] = std::max(worst[f], error_in_ulp(found[f], exact[f]));
        }
      }
    }
    for (std::size_t f = 0; f < worst.size(); ++f) {
      EXPECT_LE(worst[f], allowed[f]) << "function " << f << " on " << name_of(target);
    }
    RecordProperty(std::string(name_of(target)), ::testing::PrintToString(worst));
  }
}

TEST(VectorMath, HasTheRightLimitsAndKeepsNaN) {
  for (const Target target : available_targets()) {
    if (target == Target::reference) continue;
    const auto functions = PERFSWEEP_FOR_TARGET(target, functions_at);
    EXPECT_EQ(functions(infinity), (std::array<double, 6>{0, 1, 0, 0, 0, 0}));
    EXPECT_EQ(functions(-infinity), (std::array<double, 6>{0, -1, 1, infinity, 0, 1}));
    EXPECT_EQ(functions(0)[0], 1);
    EXPECT_EQ(functions(0)[1], 0);
    for (const double value : functions(not_a_number)) EXPECT_TRUE(std::isnan(value));
  }
}

}  // namespace
}  // namespace perfsweep::kernels
#endif
