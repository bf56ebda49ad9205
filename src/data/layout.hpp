#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "data/table.hpp"

namespace perfsweep::data {

/// How a table lies in its file, judged from the first rows.
struct TableLayout {
  enum class Holds { numbers, words, row_names, nothing };

  char delimiter = ',';
  /// The line of the first row of data.
  std::size_t first_line = 0;
  /// Both have an entry for each column of the file.
  std::vector<std::string> names;
  std::vector<Holds> holds;
  std::vector<std::string> notes;
};

/// Finds the delimiter, a title, the header and an index column. Throws BadInput if `text` has no
/// table. A faulty row is taken as data, so that it is refused later and never skipped.
TableLayout find_layout(std::string_view text, const std::string& source, Header wish);

}  // namespace perfsweep::data
