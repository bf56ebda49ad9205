#include "data/table_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "data/cell.hpp"
#include "data/wording.hpp"
#include "perfsweep/error.hpp"
#include "perfsweep/settings.hpp"

namespace perfsweep::data {
namespace {

// The positions of the words then do not depend on the order of the rows.
void sort_words(Column& column) {
  if (std::ranges::is_sorted(column.words)) return;
  std::vector<std::size_t> order(column.words.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t i) -> const std::string& { return column.words[i]; });
  std::vector<double> new_position(order.size());
  std::vector<std::string> words;
  std::vector<std::string> spellings;
  for (const std::size_t old : order) {
    new_position[old] = static_cast<double>(words.size());
    words.push_back(std::move(column.words[old]));
    spellings.push_back(std::move(column.spellings[old]));
  }
  column.words = std::move(words);
  column.spellings = std::move(spellings);
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    double& value = column.values[row];
    if (column.is_word[row]) value = new_position[static_cast<std::size_t>(value)];
  }
}

}  // namespace

void check_table_size(const std::string& source, std::size_t rows, std::size_t columns) {
  if (rows * columns <= most_values) return;
  throw BadInput(fmt::format("{} has {} lines of {} columns, more than the limit of {} values",
                             source, rows, columns, most_values));
}

TableBuilder::TableBuilder(const std::string& source, const TableLayout& layout, std::size_t rows)
    : table_{source, {}, layout.notes, {}}, layout_(layout) {
  for (std::size_t i = 0; i < layout.holds.size(); ++i) {
    if (layout.holds[i] == TableLayout::Holds::numbers ||
        layout.holds[i] == TableLayout::Holds::words) {
      table_.columns.push_back({layout.names[i], i + 1});
    }
  }
  check_table_size(source, rows, table_.columns.size());
  for (Column& column : table_.columns) column.values.reserve(rows);
  table_.lines.reserve(rows);
  readings_.resize(table_.columns.size());
}

void TableBuilder::add(const CsvRecord& row) {
  check_width(row);
  table_.lines.push_back(row.line);
  for (std::size_t j = 0; j < readings_.size(); ++j) {
    Column& column = table_.columns[j];
    const std::size_t i = column.position - 1;
    const std::string_view text = i < row.cells.size() ? row.cells[i] : std::string_view();
    const Cell cell = read_cell(text, column, readings_[j]);
    column.values.push_back(cell.value);
    column.is_word.push_back(cell.is_word);
  }
}

Table TableBuilder::finish() {
  check_decimal_marks();
  for (Column& column : table_.columns) sort_words(column);
  return std::move(table_);
}

void TableBuilder::check_width(const CsvRecord& row) const {
  const std::size_t width = layout_.holds.size();
  if (row.written < width || row.cells.size() > width) {
    throw BadInput(
        fmt::format("{}, line {}, column {}: the row has {} cell{}, but the table has {}",
                    table_.source, row.line, std::min(row.written, width) + 1, row.written,
                    row.written == 1 ? "" : "s", width));
  }
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    if (layout_.holds[i] != TableLayout::Holds::nothing || row.cells[i].empty()) continue;
    throw BadInput(
        fmt::format("{}, line {}, column {}: {} is in a column that other rows leave empty",
                    table_.source, row.line, i + 1, in_quotes(row.cells[i])));
  }
}

Cell TableBuilder::read_cell(std::string_view text, Column& column, Reading& reading) const {
  const bool of_words = layout_.holds[column.position - 1] == TableLayout::Holds::words;
  const auto number = of_words ? std::nullopt : to_number(text);
  if (number && std::abs(number->value) <= largest_magnitude) {
    if (number->mark == 0) return {false, number->value};
    if (std::ranges::count(reading.marks, number->mark, &Marked::mark) == 0) {
      reading.marks.push_back({number->mark, table_.lines.back(), std::string(text)});
    }
    reading.mark_is_decimal |= !number->could_be_thousands;
    return {false, number->value};
  }
  const std::string spelling(text);
  auto found = reading.positions.find(spelling);
  if (found == reading.positions.end()) {
    if (is_missing(text)) return {false, not_a_number};
    const auto [word, is_new] = reading.positions.emplace(folded(text), column.words.size());
    if (is_new) {
      column.words.push_back(word->first);
      column.spellings.push_back(spelling);
    }
    found = reading.positions.emplace(spelling, word->second).first;
  }
  return {true, static_cast<double>(found->second)};
}

void TableBuilder::check_decimal_marks() const {
  char mark = 0;
  std::string first_marked;
  bool is_decimal = false;
  for (std::size_t j = 0; j < readings_.size(); ++j) {
    const Column& column = table_.columns[j];
    if (!column.words.empty()) continue;
    is_decimal |= readings_[j].mark_is_decimal;
    for (const Marked& marked : readings_[j].marks) {
      const std::string cell = place(table_, marked.line, column) + ": " + in_quotes(marked.text);
      if (mark == 0) {
        mark = marked.mark;
        first_marked = cell;
      }
      if (marked.mark == mark) continue;
      throw BadInput(fmt::format(
          "{} has \"{}\", but {} has \"{}\". Use one decimal mark, and no thousands separators",
          first_marked, mark, cell, marked.mark));
    }
  }
  const char usual_mark = layout_.delimiter == ';' ? ',' : '.';
  if (mark == 0 || mark == usual_mark || is_decimal) return;
  throw BadInput(fmt::format(
      "{} is ambiguous: \"{}\" may mark decimals or thousands. Save the table with commas "
      "between columns, decimal points, and no thousands separators",
      first_marked, mark));
}

}  // namespace perfsweep::data
