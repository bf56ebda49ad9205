#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "store/hdf5.hpp"
#include "store/reader.hpp"

namespace perfsweep::store {

/// Copies the attributes, arrays and groups that a user has added to a result file into the new
/// file `target`. `reader` has `source` open. Returns a phrase for each thing that could not be
/// copied.
std::vector<std::string> copy_additions(const std::filesystem::path& source,
                                        const ResultReader& reader, hid_t target);

}  // namespace perfsweep::store
