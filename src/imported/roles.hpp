#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/table.hpp"

namespace perfsweep::imported {

/// The user's say in what the columns are, by their names.
struct Choice {
  std::vector<std::string> values, dropped;
};

/// What each column of a table of runs stands for, under the name that it has in a result file.
struct Roles {
  /// With `T` and `seed`, and with `epsilon` and `K` where the table has them.
  std::map<std::string, const data::Column*> axes;
  /// The first is the metric that commands take by default.
  std::vector<std::pair<std::string, const data::Column*>> values;
  /// Both may be null.
  const data::Column* status = nullptr;
  const data::Column* failure = nullptr;
  std::vector<std::string> notes;
};

/// Throws BadInput for a column that is lacking or unknown, or whose name cannot be used.
Roles assign_roles(const data::Table& table, const Choice& choice);

}  // namespace perfsweep::imported
