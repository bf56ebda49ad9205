#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "data/table.hpp"
#include "perfsweep/settings.hpp"

namespace perfsweep::data {

/// The column that the key `label` picks, and its class that the key `positive` makes +1.
struct Label {
  std::size_t column;
  double positive;
  /// For the summary: `"spam" in column "type"`.
  std::string description;
};

/// Throws BadInput unless the label has exactly two classes and every other column has numbers.
Label choose_label(const Settings& settings, const Table& table);

/// For each column but the label, 1 if the key `features` lets it move and 0 if not.
/// `names` has an entry for each column, which may be empty.
std::vector<double> choose_moving(const Settings& settings, const std::vector<std::string>& names,
                                  std::size_t label);

std::vector<std::string> column_names(const Table& table);

/// A feature as a number: TRUE is 1, while FALSE and the word of a constant column are 0.
double feature_value(const Column& column, std::size_t row);

}  // namespace perfsweep::data
