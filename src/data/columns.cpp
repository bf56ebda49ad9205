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

bool is_truth(const std::string& word) { return word == "true" || word == "false"; }

std::string class_name(const Column& column, double value) {
  return column.words.empty() ? to_text(value) : column.words[static_cast<std::size_t>(value)];
}

// The two classes, the smaller first.
std::pair<double, double> two_classes(const Table& table, const Column& column) {
  const auto& values = column.values;
  const auto shown = [&](auto cell) { return in_quotes(class_name(column, *cell)); };
  const auto line = [&](auto cell) { return table.lines[cell - values.begin()]; };
  const auto first = values.begin();
  const auto second = std::find_if(first, values.end(), [&](double v) { return v != *first; });
  if (second == values.end()) {
    throw BadInput(
        fmt::format("{}: the label has only one class, {}, down to line {}; it needs two",
                    place(table, line(first), column), shown(first), table.lines.back()));
  }
  const auto third =
      std::find_if(second, values.end(), [&](double v) { return v != *first && v != *second; });
  if (third != values.end()) {
    throw BadInput(fmt::format(
        "{}: {} is a third class, after {} (line {}) and {} (line {}). A label needs exactly two "
        "classes; if it is in another column, set `label` in [data]",
        place(table, line(third), column), shown(third), shown(first), line(first), shown(second),
        line(second)));
  }
  return std::minmax(*first, *second);
}

// One spelling for what means one class: 1, +1, 1.0 and TRUE; Spam and spam.
std::string canonical_class(const std::string& text) {
  std::string word = folded(trimmed(text));
  if (is_truth(word)) return word == "true" ? "1" : "0";
  const auto number = to_number(word);
  return number ? to_text(number->value) : word;
}

}  // namespace

std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

double feature_value(const Column& column, std::size_t row) {
  return column.words.size() == 1 ? column.words[0] == "true" : column.values[row];
}

Label choose_label(const Settings& settings, const Table& table) {
  const auto names = column_names(table);
  const ColumnFinder find("label", names);
  const Value& wanted = settings.value("label");
  const auto* name = std::get_if<std::string>(&wanted);
  const std::size_t index = name == nullptr ? find(settings.number("label"))
                            : name->empty() ? names.size() - 1
                                            : find(*name);
  const Column& label = table.columns[index];
  for (const Column& column : table.columns) {
    const bool constant = column.words.size() == 1;
    if (&column == &label || constant || std::ranges::all_of(column.words, is_truth)) continue;
    throw BadInput(fmt::format(
        "{}: {} is not a number. If this column is the label, set `label` in [data]",
        place(table, table.lines[0], column), in_quotes(class_name(column, column.values[0]))));
  }

  const auto [smaller, larger] = two_classes(table, label);
  const std::string positive = to_text(settings.value("positive"));
  for (const double value : {larger, smaller}) {
    const std::string shown = class_name(label, value);
    if (!positive.empty() && canonical_class(positive) != canonical_class(shown)) continue;
    return {index, value,
            fmt::format("{} in column {}", label.words.empty() ? shown : in_quotes(shown),
                        label.name.empty() ? std::to_string(index + 1) : in_quotes(label.name))};
  }
  throw BadSetting("positive",
                   fmt::format("positive: the label has no class {}; {}", in_quotes(positive),
                               text::suggest(positive, {class_name(label, smaller),
                                                        class_name(label, larger)})));
}

std::vector<double> choose_moving(const Settings& settings, const std::vector<std::string>& names,
                                  std::size_t label) {
  const ColumnFinder find("features", names);
  std::vector<std::size_t> chosen;
  if (settings.has("features")) {
    if (const auto* list = std::get_if<std::vector<std::string>>(&settings.value("features"))) {
      for (const std::string& name : *list) chosen.push_back(find(name));
    } else {
      for (const double number : settings.numbers("features")) chosen.push_back(find(number));
    }
  }
  std::vector<double> moving(names.size() - (label < names.size() ? 1 : 0), chosen.empty() ? 1 : 0);
  for (const std::size_t column : chosen) {
    if (column == label) {
      throw BadSetting("features", fmt::format("features: column {} is the label", column + 1));
    }
    moving[column > label ? column - 1 : column] = 1;
  }
  return moving;
}

}  // namespace perfsweep::data
