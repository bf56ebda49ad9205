#pragma once

#include <filesystem>

#include "core/experiment.hpp"
#include "core/record.hpp"

namespace perfsweep::store {

/// Writes a whole result file in which no run is requested and every float is NaN. All of its
/// room is taken now, so a full disk shows at once, and later only raw data change.
void create_result_file(const std::filesystem::path& path, const Experiment& experiment,
                        const Layout& layout);

/// About how large that file is.
double file_bytes(const Grid& grid, const Layout& layout);

}  // namespace perfsweep::store
