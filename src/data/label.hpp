#pragma once

#include <string>

#include "data/contents.hpp"
#include "perfsweep/settings.hpp"

namespace perfsweep::data {

/// Which rows of a table are +1, by the keys `positive` and `threshold`.
struct Label {
  const Column* column = nullptr;
  /// The positive class, or with a threshold the least positive number.
  Cell positive = {};
  bool is_threshold = false;
  /// For the summary: `"spam" in column "type"`.
  std::string description = {};

  bool is_positive(std::size_t row) const {
    return is_threshold ? column->values[row] >= positive.value : column->cell(row) == positive;
  }
};

/// Throws BadInput unless the rows, none of whose labels is missing, fall into two classes.
Label make_label(const Settings& settings, const Table& table, const Column& column, RowList rows);

}  // namespace perfsweep::data
