#include "data/missing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/wording.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {
namespace {

// Null if the row has a value in each of the columns.
const Column* first_missing(const ColumnList& columns, std::size_t row) {
  const auto found = std::ranges::find_if(
      columns, [row](const Column* column) { return column->cell(row).is_missing(); });
  return found == columns.end() ? nullptr : *found;
}

}  // namespace

ColumnList incomplete_columns(const Table& table, const ColumnList& columns) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  ColumnList incomplete;
  for (const Column* column : columns) {
    if (std::ranges::all_of(column->values, is_nan)) {
      throw BadInput(
          fmt::format("{}: the value is missing, as in every row. Set drop = [{}] in [data]",
                      place(table, table.lines[0], *column), key_entry(table, *column)));
    }
    if (std::ranges::any_of(column->values, is_nan)) incomplete.push_back(column);
  }
  std::ranges::sort(incomplete, {}, &Column::position);
  return incomplete;
}

std::string describe_missing(const Table& table, const ColumnList& incomplete) {
  std::size_t first = 0;
  std::size_t count = 0;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    if (first_missing(incomplete, row) != nullptr && count++ == 0) first = row;
  }
  return fmt::format(
      "{}: the value is missing; in all, values are missing from {}, in {}. In [data], missing = "
      "\"drop\" leaves such rows out, and missing = \"mean\" fills in the training mean",
      place(table, table.lines[first], *first_missing(incomplete, first)), counted(count, "row"),
      titles_of(incomplete));
}

std::optional<std::string> drop_incomplete_rows(const Table& table, const ColumnList& needed,
                                                std::vector<std::uint32_t>& rows) {
  const std::size_t dropped =
      std::erase_if(rows, [&](std::uint32_t row) { return first_missing(needed, row) != nullptr; });
  if (rows.empty()) {
    throw BadInput(
        fmt::format("{}: every row has a missing value, in {}. In [data], set missing = "
                    "\"mean\", or list columns under `drop`",
                    table.source, titles_of(needed)));
  }
  if (dropped == 0) return {};
  return fmt::format("left out: {} with a missing value in {}", counted(dropped, "row"),
                     titles_of(needed));
}

std::optional<std::string> describe_filling(const ColumnList& numeric, RowList rows) {
  ColumnList filled;
  std::size_t cells = 0;
  for (const Column* column : numeric) {
    const std::size_t missing = count_missing(*column, rows);
    if (missing > 0) filled.push_back(column);
    cells += missing;
  }
  if (cells == 0) return {};
  return fmt::format("filled in with the training mean: {} in {}", counted(cells, "missing value"),
                     titles_of(filled));
}

}  // namespace perfsweep::data
