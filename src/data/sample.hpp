#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include "data/records.hpp"

namespace perfsweep::data {

/// The first rows of a file, as one delimiter splits them.
struct Sample {
  char delimiter = ',';
  std::vector<CsvRecord> rows = {};
  /// What kept more rows from being read.
  std::exception_ptr fault = nullptr;
};

/// The sample under the delimiter that fits the file. Throws BadInput if none gives a table.
Sample best_sample(std::string_view text, const std::string& source);

}  // namespace perfsweep::data
