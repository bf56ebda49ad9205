#include "spec/checkpoints.hpp"

#include <algorithm>
#include <cmath>

namespace perfsweep {

std::vector<std::int64_t> checkpoint_times(std::int64_t T, std::size_t count) {
  std::vector<std::int64_t> times(count, T);
  times[0] = 0;
  if (count > 2) times[1] = 1;
  // Each step spreads the remaining checkpoints evenly in log t, but moves on by at least 1.
  for (std::size_t i = 2; i + 1 < count && times[i - 1] < T; ++i) {
    const auto last = static_cast<double>(times[i - 1]);
    const double ratio = std::pow(static_cast<double>(T) / last, 1 / static_cast<double>(count - i));
    times[i] = std::max<std::int64_t>(times[i - 1] + 1, std::llround(last * ratio));
  }
  return times;
}

// Over a gap of h deployments from a to b, the line through g(a) and g(b) sums to
// g(a)(h + 1)/2 + g(b)(h − 1)/2. A parabola sums to (h³ − h)/6 times its second divided difference
// less, which takes the error on a decaying g from 1% to below 0.1%. Where checkpoints are so
// sparse that this would make a weight negative, the lines are kept.
std::vector<double> time_average_weights(std::span<const std::int64_t> times) {
  const std::int64_t T = times.back();
  const std::size_t last = std::ranges::find(times, T) - times.begin();
  const auto gap = [times](std::size_t i) { return static_cast<double>(times[i + 1] - times[i]); };

  std::vector<double> lines(times.size());
  for (std::size_t i = 0; i < last; ++i) {
    lines[i] += (gap(i) + 1) / 2;
    lines[i + 1] += (gap(i) - 1) / 2;
  }
  std::vector<double> parabolas = lines;
  for (std::size_t i = 1; i < last; ++i) {
    // The parabola round checkpoint i serves half of each gap beside it, and all of an end gap.
    const double left = gap(i - 1);
    const double right = gap(i);
    const double amount = (left * left * left - left) / (i == 1 ? 6 : 12) +
                          (right * right * right - right) / (i + 1 == last ? 6 : 12);
    parabolas[i - 1] -= amount / (left * (left + right));
    parabolas[i] += amount / (left * right);
    parabolas[i + 1] -= amount / (right * (left + right));
  }
  std::vector<double> weights = std::ranges::min(parabolas) >= 0 ? parabolas : lines;
  for (double& weight : weights) weight /= static_cast<double>(T);
  return weights;
}

}  // namespace perfsweep
