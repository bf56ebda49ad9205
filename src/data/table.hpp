#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace perfsweep::data {

inline constexpr std::size_t largest_data_file = std::size_t{1} << 30;
inline constexpr std::size_t most_rows = 10'000'000;
inline constexpr std::size_t most_columns = 100'000;
/// Rows times columns.
inline constexpr std::size_t most_values = 100'000'000;

struct Column {
  /// Empty where the file has no header.
  std::string name;
  /// Numbers, or for a column of words, positions in `words`.
  std::vector<double> values;
  /// The distinct words in lower case, sorted; empty for a column of numbers.
  std::vector<std::string> words;
  /// Its place in the file, from 1, counting the columns that were left out. For messages.
  std::size_t position = 0;
};

/// A data file as it was read, before a label is chosen.
struct Table {
  /// The file's name, for messages.
  std::string source;
  std::vector<Column> columns;
  /// What was left out and why, such as a title or an index column.
  std::vector<std::string> notes;
  /// The line of the file on which each row starts.
  std::vector<std::uint32_t> lines;
};

/// A file's bytes. Throws BadInput if it cannot be read or is larger than the limit.
std::string read_file(const std::filesystem::path& path, std::size_t byte_limit);

/// Reads the bytes of a CSV file. Throws BadInput with the line and column of a fault.
Table parse_table(std::string_view bytes, std::string source);

/// A hash of the numbers and words, the same however the file was saved.
std::string fingerprint(const Table& table);

/// The start of a message about a cell: `a.csv, line 3, column 2 ("age")`.
std::string place(const Table& table, std::size_t line, const Column& column);

}  // namespace perfsweep::data
