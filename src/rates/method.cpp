#include "rates/method.hpp"

#include <cmath>

namespace perfsweep::rates {

bool is_word(const Settings& settings, std::string_view key, std::string_view word) {
  return settings.has(key) && settings.value(key) == Value(std::string(word));
}

double number_or(const Settings& settings, std::string_view key, double otherwise) {
  const double* number = settings.has(key) ? std::get_if<double>(&settings.value(key)) : nullptr;
  return number != nullptr ? *number : otherwise;
}

bool is_sgd(const Settings& settings) {
  return !settings.has("rule") || is_word(settings, "rule", "sgd");
}

bool is_deterministic(const Settings& settings) {
  const bool fixed_start =
      (settings.has("init") && !settings.numbers("init").empty()) ||
      is_word(settings, "geometry", "entropy") || is_word(settings, "kind", "gaussian") ||
      is_word(settings, "kind", "ring") || is_word(settings, "kind", "experts");
  const bool fixed_data = !settings.has("sampling") || is_word(settings, "sampling", "shared");
  return is_sgd(settings) && number_or(settings, "batch") == infinity && fixed_start && fixed_data;
}

bool keeps_step_noise(const Settings& settings) {
  return is_word(settings, "schedule", "constant") && std::isfinite(number_or(settings, "batch"));
}

bool is_start_of_longer_runs(const Settings& settings) {
  return is_word(settings, "schedule", "constant") || is_word(settings, "schedule", "inverse") ||
         is_word(settings, "schedule", "inverse-sqrt");
}

}  // namespace perfsweep::rates
