#pragma once

#include <string>

namespace perfsweep::cli {

/// Seconds from 90s, 10m, 2h, 1d, 1h30m, or SLURM's 10:00, 2:00:00 and 1-12:00:00.
/// Throws BadInput, which names `option`.
double parse_duration(const std::string& option, const std::string& text);

/// 0.4 s, 12 s, 3 min 20 s or 2 h 05 min.
std::string show_duration(double seconds);

}  // namespace perfsweep::cli
