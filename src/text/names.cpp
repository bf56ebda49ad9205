#include "text/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <numeric>
#include <utility>

namespace perfsweep::text {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      diagonal =
          std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& valid) {
  if (valid.empty()) return "there is none to choose from";
  unknown = unknown.substr(0, 100);
  // A name that starts as the unknown one does is nearer than its length alone would make it.
  const auto distance = [unknown](const std::string& name) {
    const bool prefix = unknown.size() > 2 && name.starts_with(unknown);
    return prefix ? 1 : edit_distance(unknown, name);
  };
  const auto nearest = std::min_element(
      valid.begin(), valid.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  constexpr std::size_t most_listed = 40;
  const auto last = valid.begin() + std::min(valid.size(), most_listed);
  return fmt::format("did you mean \"{}\"? (valid: {}{})", *nearest,
                     fmt::join(valid.begin(), last, ", "), last == valid.end() ? "" : ", …");
}

bool same_name(std::string_view a, std::string_view b) {
  return a.size() == b.size() && strncasecmp(a.data(), b.data(), a.size()) == 0;
}

bool is_identifier(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::all_of(name.begin(), name.end(), allowed);
}

std::vector<std::string> split_trimmed(const std::string& text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [separator](char c) { return c == separator; });
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

}  // namespace perfsweep::text
