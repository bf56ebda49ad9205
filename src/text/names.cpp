#include "text/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cctype>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace perfsweep::text {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return same_name(a.substr(i - 1, 1), b.substr(j - 1, 1));
  };
  // Row i has the distances from the first i letters of `a` to each start of `b`.
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string suggest(std::string_view unknown, const std::vector<std::string>& valid) {
  if (valid.empty()) return "there is none to choose from";
  unknown = unknown.substr(0, 100);
  // Where one name is the start of the other, they are nearer than their lengths would make them.
  const auto distance = [unknown](std::string_view name) {
    const std::size_t shorter = std::min(unknown.size(), name.size());
    const bool prefix =
        shorter > 2 && same_name(name.substr(0, shorter), unknown.substr(0, shorter));
    return std::min(edit_distance(unknown, name), prefix ? 1 : unknown.size());
  };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  constexpr std::size_t most_listed = 40;
  const auto last = valid.begin() + std::min(valid.size(), most_listed);
  std::string listed = fmt::format("valid: {}{}", fmt::join(valid.begin(), last, ", "),
                                   last == valid.end() ? "" : ", …");
  // A typing error changes about a third of the letters at most.
  if (distance(nearest) > (unknown.size() + 1) / 3) return listed;
  return fmt::format("did you mean \"{}\"? ({})", nearest, listed);
}

std::string with_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home != nullptr && path.starts_with("~/") ? home + path.substr(1) : path;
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
