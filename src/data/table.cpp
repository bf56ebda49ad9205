#include "data/table.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <new>

#include "data/cell.hpp"
#include "data/layout.hpp"
#include "data/libsvm.hpp"
#include "data/records.hpp"
#include "data/table_builder.hpp"
#include "perfsweep/error.hpp"
#include "perfsweep/settings.hpp"

namespace perfsweep::data {
namespace {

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

// Without a header, an index can only be told by its counting the rows.
void drop_row_numbers(Table& table) {
  const Column& column = table.columns.front();
  const auto& values = column.values;
  if (!column.name.empty() || !column.words.empty() || table.columns.size() < 3) return;
  if (values.size() < 10 || (values[0] != 0 && values[0] != 1)) return;
  const auto skips = [](double a, double b) { return b != a + 1; };
  if (std::ranges::adjacent_find(values, skips) != values.end()) return;
  table.notes.push_back(
      fmt::format("column {} counts the rows, so it is left out as an index", column.position));
  table.columns.erase(table.columns.begin());
}

Table parse_separated(std::string_view text, const std::string& source, Header header,
                      std::size_t lines) {
  const TableLayout layout = find_layout(text, source, header);
  TableBuilder builder(source, layout, lines);
  CsvReader reader(text, layout.delimiter, source);
  for (CsvRecord row; reader.next(row);) {
    if (row.line >= layout.first_line) builder.add(row);
  }
  Table table = builder.finish();
  if (table.columns.size() < 2) throw BadInput(source + " needs a feature as well as a label");
  drop_row_numbers(table);
  return table;
}

}  // namespace

std::string Column::text_of(Cell cell) const {
  return cell.is_word ? spellings[static_cast<std::size_t>(cell.value)] : to_text(cell.value);
}

Table parse_table(std::string_view bytes, std::string source, Header header) {
  if (bytes.starts_with("\uFEFF")) bytes.remove_prefix(3);
  const std::size_t lines = count_lines(bytes, source);
  try {
    return is_libsvm(bytes) ? parse_libsvm(bytes, source)
                            : parse_separated(bytes, source, header, lines);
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
    // Among words, the values alone do not tell a number from the word at that position.
    for (std::uint64_t row = 0; !column.words.empty() && row < column.values.size(); ++row) {
      if (!column.is_word[row]) hash = XXH64(&row, sizeof row, hash);
    }
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace perfsweep::data
