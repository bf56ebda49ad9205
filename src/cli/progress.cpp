#include "cli/progress.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/console.hpp"
#include "cli/duration.hpp"

namespace perfsweep::cli {

Progress::Progress(std::size_t runs, double cost)
    : runs_(runs),
      cost_(cost),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_(on_terminal_ ? 0.1 : 5) {}

void Progress::show(std::size_t runs_ended, double cost_done) {
  const double elapsed = cluster::now() - began_;
  if (elapsed < next_) return;
  const double share = std::clamp(cost_done / cost_, 0.0, 1.0);
  const std::string state = fmt::format(
      "{:3.0f}%  {}/{} runs  ETA {}", 100 * share, runs_ended, runs_,
      share > 0 ? show_duration(std::max(elapsed * (1 - share) / share, 1.0)) : "unknown");
  if (on_terminal_) {
    constexpr std::size_t width = 30;
    const std::string bar(static_cast<std::size_t>(share * width), '#');
    std::fputs(fmt::format("\r[{:<{}}] {}\033[K", bar, width, state).c_str(), stderr);
    next_ = elapsed + 0.1;
  } else {
    tell(state);
    next_ = elapsed + std::clamp(elapsed / 4, 5.0, 600.0);
  }
}

}  // namespace perfsweep::cli
