#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/table.hpp"

/// What a column of a table holds.
namespace perfsweep::data {

/// Some rows of a table, by their position in it.
using RowList = std::span<const std::uint32_t>;

enum class Contents {
  numbers,
  /// TRUE and FALSE, which count as 1 and 0.
  truths,
  /// The same word in every row, which counts as 0.
  one_word,
  text,
  /// Numbers with a stray word among them, or written as 1,234.50 or 12%.
  faulty_numbers
};

Contents contents_of(const Column& column);

/// The message about the first word of a column of faulty numbers.
std::string describe_faulty_number(const Table& table, const Column& column);

/// The distinct cells in these rows, sorted, without the missing one.
std::vector<Cell> distinct_cells(const Column& column, RowList rows);

std::size_t count_missing(const Column& column, RowList rows);

/// A word that is in one row only, while a word that is much like it is in several.
std::optional<std::string> lone_word(const Column& column);

/// Whether the column seems to identify the rows rather than describe them.
bool looks_like_id(const Table& table, const Column& column, RowList rows);

}  // namespace perfsweep::data
