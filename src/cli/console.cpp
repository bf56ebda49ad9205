#include "cli/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/duration.hpp"

namespace perfsweep::cli {

void Console::progress(const sweep::Progress& progress) {
  const auto [runs_ended, runs, share, elapsed] = progress;
  // Each round of `decide` starts its clock again.
  if (elapsed < std::exchange(last_second_, elapsed)) next_second_ = first_second();
  if (elapsed < next_second_) return;
  const std::string state = fmt::format(
      "{:3.0f}%  {}/{} runs  ETA {}", 100 * share, runs_ended, runs,
      share > 0 ? show_duration(std::max(elapsed * (1 - share) / share, 1.0)) : "unknown");
  if (on_terminal_) {
    constexpr std::size_t width = 30;
    const std::string bar(static_cast<std::size_t>(share * width), '#');
    std::fputs(fmt::format("\r[{:<{}}] {}\033[K", bar, width, state).c_str(), stderr);
    next_second_ = elapsed + 0.1;
  } else {
    tell(state);
    next_second_ = elapsed + seconds_between_lines_.value_or(std::clamp(elapsed / 4, 5.0, 600.0));
  }
}

}  // namespace perfsweep::cli
