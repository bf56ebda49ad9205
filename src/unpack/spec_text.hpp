#pragma once

#include <string>

#include "core/experiment.hpp"

namespace perfsweep::unpack {

/// The experiment as a spec, without the keys that have perfsweep's default. `where` may be empty.
/// `keeps_table` gives `[record] data = true`.
std::string spec_text(const Experiment& experiment, const std::string& where, bool keeps_table);

}  // namespace perfsweep::unpack
