#include "data/wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "data/cell.hpp"

namespace perfsweep::data {

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string title_of(const Column& column) {
  return std::to_string(column.position) +
         (column.name.empty() ? "" : " (" + in_quotes(column.name) + ")");
}

std::string titles_of(const ColumnList& columns) {
  const std::size_t shown = std::min<std::size_t>(columns.size(), 50);
  std::vector<std::string> titles(shown);
  for (std::size_t i = 0; i < shown; ++i) titles[i] = title_of(*columns[i]);
  if (columns.size() > shown) titles.push_back(fmt::format("and {} more", columns.size() - shown));
  return fmt::format("column{} {}", columns.size() == 1 ? "" : "s", fmt::join(titles, ", "));
}

std::string place(const Table& table, std::size_t line, const Column& column) {
  return fmt::format("{}, line {}, column {}", table.source, line, title_of(column));
}

std::string key_entry(const Table& table, const Column& column) {
  if (column.name.empty()) return std::to_string(&column - table.columns.data() + 1);
  return in_quotes(column.name);
}

}  // namespace perfsweep::data
