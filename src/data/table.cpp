#include "data/table.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "data/cell.hpp"
#include "data/layout.hpp"
#include "data/records.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {
namespace {

/// Sums of squares of such numbers stay finite.
constexpr double largest_magnitude = 1e100;

bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

// Checks the encoding and the number of lines, and returns the number that are not blank.
std::size_t count_lines(std::string_view text, const std::string& source) {
  std::size_t filled = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (const std::size_t good = text_length(line); good < line.size()) {
      const auto cells =
          std::ranges::count_if(line.substr(0, good), [](char c) { return c == ';' || c == '\t'; });
      const auto column = 1 + (cells > 0 ? cells : std::ranges::count(line.substr(0, good), ','));
      throw BadInput(fmt::format(
          "{}, line {}, column {}: the encoding is not UTF-8 (byte 0x{:02X}). Save the table as "
          "\"CSV UTF-8\"",
          source, number, column, static_cast<unsigned char>(line[good])));
    }
    if (line.front() != '\n' && line.front() != '\r') ++filled;
    if (filled > most_rows || number > 3 * most_rows) {
      throw BadInput(fmt::format("{} has more lines than the limit of {}", source, most_rows));
    }
  }
  return filled;
}

/// Adds the rows of a file to a table, and refuses the first cell that does not belong.
class TableBuilder {
 public:
  TableBuilder(Table& table, const TableLayout& layout, std::size_t rows)
      : table_(table), layout_(layout) {
    for (std::size_t i = 0; i < layout.holds.size(); ++i) {
      if (layout.holds[i] == TableLayout::Holds::numbers ||
          layout.holds[i] == TableLayout::Holds::words) {
        table.columns.push_back({layout.names[i], {}, {}, i + 1});
      }
    }
    if (rows * table.columns.size() > most_values) {
      throw BadInput(fmt::format("{} has {} lines of {} columns, more than the limit of {} values",
                                 table.source, rows, table.columns.size(), most_values));
    }
    for (Column& column : table.columns) column.values.reserve(rows);
    table.lines.reserve(rows);
  }

  void add(const CsvRecord& row) {
    check_width(row);
    table_.lines.push_back(row.line);
    for (Column& column : table_.columns) {
      const std::size_t i = column.position - 1;
      const std::string_view cell = i < row.cells.size() ? row.cells[i] : std::string_view();
      const bool words = layout_.holds[i] == TableLayout::Holds::words;
      column.values.push_back(words ? word(cell, column) : number(cell, column));
    }
  }

  void finish() {
    const bool usual_mark = mark_ == (layout_.delimiter == ';' ? ',' : '.');
    if (mark_ != 0 && !usual_mark && !mark_is_decimal_) {
      throw BadInput(fmt::format(
          "{} is ambiguous: \"{}\" may mark decimals or thousands. Save the table with commas "
          "between columns, decimal points, and no thousands separators",
          first_mark_, mark_));
    }
    for (Column& column : table_.columns) {
      if (std::ranges::is_sorted(column.words)) continue;
      std::ranges::reverse(column.words);
      for (double& value : column.values) value = 1 - value;
    }
  }

 private:
  std::string here(const Column& column) const {
    return place(table_, table_.lines.back(), column);
  }

  void check_width(const CsvRecord& row) const {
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

  void check_present(std::string_view cell, const Column& column) const {
    if (!is_missing(cell)) return;
    throw BadInput(fmt::format("{}: the value is missing{}. Fill it in or remove the row",
                               here(column), cell.empty() ? "" : " (" + in_quotes(cell) + ")"));
  }

  std::string not_a_number_message(std::string_view cell, std::size_t line,
                                   const Column& column) const {
    const bool could_be_header = table_.lines.size() == 1 && !layout_.has_header;
    return fmt::format(
        "{}: {} is not a number{}", place(table_, line, column), in_quotes(cell),
        has_digit(cell)   ? ". Write numbers plainly, as -1234.5: no units or thousands separators"
        : could_be_header ? ". If this line is the header, give it no names that are numbers"
                          : "");
  }

  double number(std::string_view cell, const Column& column) {
    const auto found = to_number(cell);
    if (!found) {
      check_present(cell, column);
      throw BadInput(not_a_number_message(cell, table_.lines.back(), column));
    }
    if (std::abs(found->value) > largest_magnitude) {
      throw BadInput(fmt::format("{}: {} is beyond the limit of ±{}", here(column), in_quotes(cell),
                                 largest_magnitude));
    }
    if (found->mark == 0) return found->value;
    if (mark_ == 0) {
      mark_ = found->mark;
      first_mark_ = here(column) + ": " + in_quotes(cell);
    }
    if (found->mark != mark_) {
      throw BadInput(fmt::format(
          "{} has \"{}\", but {}: {} has \"{}\". Use one decimal mark, and no thousands separators",
          first_mark_, mark_, here(column), in_quotes(cell), found->mark));
    }
    mark_is_decimal_ |= !found->could_be_thousands;
    return found->value;
  }

  double word(std::string_view cell, Column& column) {
    auto& words = column.words;
    auto found = std::ranges::find(words, cell);
    if (found == words.end()) found = std::ranges::find(words, folded(cell));
    if (found != words.end()) return found - words.begin();
    check_present(cell, column);
    if (words.size() == 2) {
      const auto second = std::ranges::find(column.values, 1) - column.values.begin();
      // Three different texts with digits are numbers in some other dress, rather than classes.
      for (const std::size_t i : {0, 1}) {
        if (!has_digit(cell) || !has_digit(words[i]) || to_number(words[i])) continue;
        throw BadInput(not_a_number_message(words[i], table_.lines[i * second], column));
      }
      throw BadInput(fmt::format(
          "{}: {} is a third class, after {} (line {}) and {} (line {}). A label needs exactly two "
          "classes, and every other column needs numbers",
          here(column), in_quotes(cell), in_quotes(words[0]), table_.lines[0], in_quotes(words[1]),
          table_.lines[second]));
    }
    words.push_back(folded(cell));
    return words.size() - 1;
  }

  Table& table_;
  const TableLayout& layout_;
  /// The file's decimal mark, the first cell that has it, and whether a cell proves it to be one.
  char mark_ = 0;
  std::string first_mark_;
  bool mark_is_decimal_ = false;
};

// A first column that counts the rows is an index if it has no name, and suspect if it has one.
void check_row_numbers(Table& table) {
  const Column& column = table.columns.front();
  const auto& values = column.values;
  if (table.columns.size() < 3 || values.size() < 10 || (values[0] != 0 && values[0] != 1)) return;
  const auto skips = [](double a, double b) { return b != a + 1; };
  if (std::ranges::adjacent_find(values, skips) != values.end()) return;
  table.notes.push_back(fmt::format(
      "column {} counts the rows{}", column.position,
      column.name.empty() ? ", so it is left out as an index" : ", but has a name, so it is kept"));
  if (column.name.empty()) table.columns.erase(table.columns.begin());
}

}  // namespace

Table parse_table(std::string_view bytes, std::string source) {
  if (bytes.starts_with("\uFEFF")) bytes.remove_prefix(3);
  const std::size_t lines = count_lines(bytes, source);
  try {
    const TableLayout layout = find_layout(bytes, source);
    Table table{source, {}, layout.notes, {}};
    TableBuilder builder(table, layout, lines);
    CsvReader reader(bytes, layout.delimiter, source);
    for (CsvRecord row; reader.next(row);) {
      if (row.line >= layout.first_line) builder.add(row);
    }
    builder.finish();
    if (table.columns.size() < 2) throw BadInput(source + " needs a feature as well as a label");
    check_row_numbers(table);
    return table;
  } catch (const std::bad_alloc&) {
    throw BadInput(fmt::format("there is not enough memory for the {} lines of {}", lines, source));
  }
}

std::string fingerprint(const Table& table) {
  // Each piece is hashed with the hash so far as its seed.
  XXH64_hash_t hash = table.columns.size();
  for (const Column& column : table.columns) {
    hash = XXH64(column.values.data(), column.values.size() * sizeof(double), hash);
    for (const std::string& word : column.words) hash = XXH64(word.data(), word.size(), hash);
  }
  return fmt::format("{:016x}", hash);
}

std::string place(const Table& table, std::size_t line, const Column& column) {
  return fmt::format("{}, line {}, column {}{}", table.source, line, column.position,
                     column.name.empty() ? "" : " (" + in_quotes(column.name) + ")");
}

}  // namespace perfsweep::data
