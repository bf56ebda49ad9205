#include "tables/rounding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace perfsweep::tables {
namespace {

int leading_place(double number) {
  return number == 0 ? 0 : static_cast<int>(std::floor(std::log10(std::abs(number))));
}

}  // namespace

Rounded rounded(const rates::Estimate& estimate) {
  const auto [value, low, high] = estimate;
  if (!std::isfinite(value)) return {};
  const bool has_interval = std::isfinite(high - low);
  double reach = std::min(value - low, high - value);
  if (!(reach > 0)) reach = high - low;
  const int first = leading_place(std::abs(value) > reach || !has_interval ? value : reach);
  // An interval that is narrower than the sixth digit is no sampling error, and is not followed.
  const bool is_exact = !has_interval || reach == 0;
  const int last = is_exact ? first - 2 : std::max(leading_place(reach) - 1, first - 5);

  Rounded digits;
  if (first < -3 || first > 4) digits.exponent = first;
  const long double unit = std::pow(10.0L, last);
  const auto text = [&](long double units) {
    const auto number = static_cast<double>(units * std::pow(10.0L, last - digits.exponent));
    // Adding 0 turns −0 into 0.
    return fmt::format("{:.{}f}", number + 0.0, std::max(digits.exponent - last, 0));
  };
  digits.value = text(std::round(value / unit));
  if (!has_interval) return digits;
  // The slack keeps an end such as 0.3, which binary cannot hold, from moving out by a digit.
  constexpr long double slack = 1e-7L;
  digits.low = is_exact ? digits.value : text(std::floor(low / unit + slack));
  digits.high = is_exact ? digits.value : text(std::ceil(high / unit - slack));
  return digits;
}

}  // namespace perfsweep::tables
