#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace perfsweep {

struct Column {
  /// Empty where the file has no header.
  std::string name;
  /// Numbers, or for a column of words, positions in `words`.
  std::vector<double> values;
  /// The distinct words in lower case, sorted; empty for a column of numbers.
  std::vector<std::string> words;
};

/// A data file as it was read, before a label is chosen.
struct Table {
  /// The file's name, for messages.
  std::string source;
  std::vector<Column> columns;
  /// What was left out and why, such as a title or an index column.
  std::vector<std::string> notes;
};

/// Reads the bytes of a CSV file. Throws BadInput with the line and column of a fault.
Table parse_table(std::string_view bytes, std::string source);

/// A hash of the numbers and words, the same however the file was saved.
std::string fingerprint(const Table& table);

}  // namespace perfsweep
