#pragma once

#include <string>

#include "data/table.hpp"

/// How messages speak of a table's cells and columns.
namespace perfsweep::data {

/// `1 row`, or `3 rows`.
std::string counted(std::size_t count, const char* noun);

/// `2 ("age")`, or `2` where the column has no name.
std::string title_of(const Column& column);

/// `column 2 ("age")`, or `columns 2, 3, 5`. A very long list is cut short.
std::string titles_of(const ColumnList& columns);

/// The start of a message about a cell: `a.csv, line 3, column 2 ("age")`.
std::string place(const Table& table, std::size_t line, const Column& column);

/// A column as a key would name it: `"age"`, or its number where it has no name.
std::string key_entry(const Table& table, const Column& column);

}  // namespace perfsweep::data
