#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/contents.hpp"

/// The missing values of a table: finding them, leaving their rows out, and telling the user.
namespace perfsweep::data {

/// Those of the columns that have a missing value, in the table's order. Throws BadInput for one
/// that has no value at all.
ColumnList incomplete_columns(const Table& table, const ColumnList& columns);

/// The refusal of these incomplete columns, with the keys that would help.
std::string describe_missing(const Table& table, const ColumnList& incomplete);

/// Removes the rows that lack a value in one of the needed columns, and gives a note if there were
/// any. Throws BadInput if no row is left.
std::optional<std::string> drop_incomplete_rows(const Table& table, const ColumnList& needed,
                                                std::vector<std::uint32_t>& rows);

/// A note on the values that the training means will stand in for, if there are any.
std::optional<std::string> describe_filling(const ColumnList& numeric, RowList rows);

}  // namespace perfsweep::data
