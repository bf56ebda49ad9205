#include "cli/duration.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <map>
#include <vector>

#include "perfsweep/error.hpp"
#include "text/names.hpp"

namespace perfsweep::cli {
namespace {

double seconds_in_unit(const std::string& unit) {
  static const std::map<std::string, double> units = {
      {"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  for (const auto& [name, seconds] : units) {
    if (text::same_name(name, unit)) return seconds;
  }
  return std::nan("");
}

}  // namespace

double parse_duration(const std::string& option, const std::string& text) {
  // Each number, and what stands between it and the next.
  std::vector<double> numbers;
  std::vector<std::string> units;
  std::string pattern;
  for (const char *at = text.data(), *end = at + text.size(); at < end;) {
    if (std::isdigit(static_cast<unsigned char>(*at)) != 0 || *at == '.') {
      const auto [next, error] = std::from_chars(at, end, numbers.emplace_back());
      if (error != std::errc()) numbers.back() = std::nan("");
      at = std::max(next, at + 1);
      units.emplace_back();
      pattern += 'n';
    } else if (const char c = *at++; c != ' ') {
      if (!units.empty()) units.back() += c;
      pattern += c;
    }
  }
  static const std::map<std::string, std::vector<double>> slurm_forms = {
      {"n:n", {60, 1}},
      {"n:n:n", {3600, 60, 1}},
      {"n-n", {86400, 3600}},
      {"n-n:n", {86400, 3600, 60}},
      {"n-n:n:n", {86400, 3600, 60, 1}}};
  const auto form = slurm_forms.find(pattern);
  double seconds = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    seconds +=
        numbers[i] * (form == slurm_forms.end() ? seconds_in_unit(units[i]) : form->second[i]);
    // In a clock time, only the first field may pass the next larger unit.
    if (form != slurm_forms.end() && i > 0 && numbers[i] * form->second[i] >= form->second[i - 1]) {
      seconds = std::nan("");
    }
  }
  // A bare number would be minutes to SLURM and seconds to sleep, so it is not taken.
  if (!pattern.starts_with('n') || !std::isfinite(seconds) || seconds <= 0) {
    throw BadInput(
        fmt::format("{} must be a time above 0 with its unit, such as 90s, 10m or "
                    "2:00:00, not \"{}\"",
                    option, text));
  }
  return seconds;
}

std::string show_duration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.2g} s", seconds);
  if (seconds > 1e6) return fmt::format("{:.0f} days", seconds / 86400);
  const long whole = std::lround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace perfsweep::cli
