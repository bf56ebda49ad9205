#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "perfsweep/settings.hpp"

/// Keys pick columns by name, or by number from 1. `names` has an entry for each column, which may
/// be empty. These functions throw BadSetting for a column that is not there.
namespace perfsweep::data {

/// The position, from 0, of the one column that `wanted` picks.
std::size_t find_column(const char* key, const Value& wanted,
                        const std::vector<std::string>& names);

/// For each column, whether the key's list has it.
std::vector<bool> listed_columns(const Settings& settings, const char* key,
                                 const std::vector<std::string>& names);

/// For each column, whether the problem's key `features` lets it move. Without that key, all do.
std::vector<bool> moving_columns(const Settings& settings, const std::vector<std::string>& names);

}  // namespace perfsweep::data
