#pragma once

#include <optional>
#include <vector>

#include "rates/window.hpp"

namespace perfsweep::rates {

/// mean = scale · T^(−decay) + floor, by weighted least squares on relative residuals. The floor
/// may be negative.
struct FlooredLaw {
  Window window;
  Statistic decay;
  Statistic log_scale;
  Statistic floor;
  std::vector<Statistic> residuals;
};

/// The range that a floored law's decay is searched in.
inline constexpr double slowest_decay = 0.02;
inline constexpr double fastest_decay = 4;

/// The law on the longest of the windows that it describes.
std::optional<FlooredLaw> fit_with_floor(const std::vector<Window>& windows);
/// Whether the floor is significant and at least half of the last mean.
bool is_mostly_floor(const FlooredLaw& law);
/// Whether the data also reject each law that goes on falling.
bool shows_floor(const FlooredLaw& law);

/// The mean at a T beyond a window, by two laws that are fitted to the window.
struct Forecast {
  /// If there is a floor, and if the curve goes on falling as slowly as is still told from one.
  Statistic level, falling;
};

Forecast forecast(const Window& window, double T);

/// Whether the means agree to 12 digits.
bool is_constant(const Window& window);
/// Whether a (log T + c)^(−q) describes the means.
bool may_be_power_of_log(const Window& window);
/// Whether the data reject a power with a floor in its favour.
bool is_rather_power_of_log(const Window& all);

}  // namespace perfsweep::rates
