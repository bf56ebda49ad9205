#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "data/layout.hpp"
#include "data/records.hpp"
#include "data/table.hpp"

namespace perfsweep::data {

/// Throws BadInput if so many rows and columns are more than `most_values`.
void check_table_size(const std::string& source, std::size_t rows, std::size_t columns);

/// Turns the rows of a file into columns of numbers and words.
class TableBuilder {
 public:
  /// `rows` is at least the number that will be added.
  TableBuilder(const std::string& source, const TableLayout& layout, std::size_t rows);

  /// Throws BadInput for a row of another width than the table's.
  void add(const CsvRecord& row);
  /// Throws BadInput unless the columns of numbers agree on one sure decimal mark.
  Table finish();

 private:
  /// The first cell of a column that has a certain decimal mark.
  struct Marked {
    char mark;
    std::size_t line;
    std::string text;
  };
  /// What is known of a column while it is read.
  struct Reading {
    /// Each word's position in the column's `words`, under every spelling that it has had.
    std::unordered_map<std::string, std::size_t> positions;
    std::vector<Marked> marks;
    /// Whether a cell, such as 0.5, shows that its mark does not separate thousands.
    bool mark_is_decimal = false;
  };

  void check_width(const CsvRecord& row) const;
  Cell read_cell(std::string_view text, Column& column, Reading& reading) const;
  void check_decimal_marks() const;

  Table table_;
  const TableLayout& layout_;
  std::vector<Reading> readings_;
};

}  // namespace perfsweep::data
