#pragma once

#include <unistd.h>

#include <cstdio>
#include <optional>
#include <string>

#include "sweep/observer.hpp"

namespace perfsweep::cli {

/// A line on standard error, in place of the progress bar if one is showing. A log that cannot be
/// written is no reason to stop a sweep.
inline void tell(const std::string& line) {
  std::fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) != 0 ? "\r\033[K" : "", line.c_str());
}

inline void warn_user(const std::string& message) { tell("perfsweep: warning: " + message); }

/// Shows a sweep's notes and progress on standard error: a bar with an ETA on a terminal, and in a
/// log a line now and then.
class Console : public sweep::Observer {
 public:
  Console() = default;
  /// A log gets a line every so many seconds, if that is given.
  explicit Console(std::optional<double> seconds) : seconds_between_lines_(seconds) {}

  void note(const std::string& line) override { tell(line); }
  void warn(const std::string& message) override { warn_user(message); }
  void progress(const sweep::Progress& progress) override;

 private:
  double first_second() const { return on_terminal_ ? 0.1 : seconds_between_lines_.value_or(5); }

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::optional<double> seconds_between_lines_;
  double last_second_ = 0;
  double next_second_ = first_second();
};

/// Prints the exception that is being handled, and gives its exit status.
int report_current_error();

}  // namespace perfsweep::cli
