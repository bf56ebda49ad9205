#include "data/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "data/cell.hpp"
#include "perfsweep/error.hpp"
#include "text/names.hpp"

namespace perfsweep::data {
namespace {

/// Finds the columns that one key refers to, by name or by number from 1.
class ColumnFinder {
 public:
  ColumnFinder(const char* key, const std::vector<std::string>& names) : key_(key), names_(names) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty()) by_folded_name_.emplace(folded(names[i]), i);
    }
  }

  std::size_t operator()(double number) const {
    if (number >= 1 && number <= names_.size() && number == std::floor(number)) {
      return static_cast<std::size_t>(number) - 1;
    }
    throw BadSetting(key_, fmt::format("{}: there is no column {}; they count from 1 to {}", key_,
                                       to_text(number), names_.size()));
  }

  std::size_t operator()(const std::string& name) const {
    std::vector<std::size_t> alike;
    std::vector<std::size_t> exact;
    const auto [first, last] = by_folded_name_.equal_range(folded(trimmed(name)));
    for (auto entry = first; entry != last; ++entry) {
      alike.push_back(entry->second);
      if (names_[entry->second] == name) exact.push_back(entry->second);
    }
    if (exact.size() == 1) return exact[0];
    if (alike.size() == 1) return alike[0];
    if (!alike.empty()) {
      throw BadSetting(key_, fmt::format("{}: columns {} and {} are both named {}; give a number",
                                         key_, alike[0] + 1, alike[1] + 1, in_quotes(name)));
    }
    if (name.find(',') != std::string::npos) {
      throw BadSetting(
          key_, fmt::format("{}: no column is named {}; write a list in brackets, as [1,2]", key_,
                            in_quotes(name)));
    }
    if (const auto number = to_number(name)) return (*this)(number->value);
    throw BadSetting(key_, fmt::format("{}: no column is named {}; {}", key_, in_quotes(name),
                                       by_folded_name_.empty()
                                           ? "the data have no header, so give a number from 1"
                                           : text::suggest(name, names_)));
  }

 private:
  const char* key_;
  const std::vector<std::string>& names_;
  std::multimap<std::string, std::size_t> by_folded_name_;
};

}  // namespace

std::size_t find_column(const char* key, const Value& wanted,
                        const std::vector<std::string>& names) {
  const ColumnFinder find(key, names);
  const auto* name = std::get_if<std::string>(&wanted);
  return name != nullptr ? find(*name) : find(std::get<double>(wanted));
}

std::vector<bool> listed_columns(const Settings& settings, const char* key,
                                 const std::vector<std::string>& names) {
  const ColumnFinder find(key, names);
  std::vector<bool> listed(names.size());
  if (!settings.has(key)) return listed;
  if (const auto* list = std::get_if<std::vector<std::string>>(&settings.value(key))) {
    for (const std::string& name : *list) listed[find(name)] = true;
  } else if (const auto* numbers = std::get_if<std::vector<double>>(&settings.value(key))) {
    for (const double number : *numbers) listed[find(number)] = true;
  }
  return listed;
}

std::vector<bool> moving_columns(const Settings& settings, const std::vector<std::string>& names) {
  std::vector<bool> moving = listed_columns(settings, "features", names);
  if (std::count(moving.begin(), moving.end(), true) == 0) moving.flip();
  return moving;
}

}  // namespace perfsweep::data
