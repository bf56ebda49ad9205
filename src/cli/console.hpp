#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace perfsweep::cli {

/// A line on standard error, in place of the progress bar if one is showing. A log that cannot be
/// written is no reason to stop a sweep.
inline void tell(const std::string& line) {
  std::fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "", line.c_str());
}

inline void warn_user(const std::string& message) { tell("perfsweep: warning: " + message); }

/// Prints the exception that is being handled, and gives its exit status.
int report_current_error();

}  // namespace perfsweep::cli
