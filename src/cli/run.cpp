#include <fmt/format.h>

#include "cli/console.hpp"
#include "cli/duration.hpp"
#include "cli/job_options.hpp"

namespace perfsweep::cli {
namespace {

int summarise(const sweep::Tally& tally, const std::string& file) {
  if (tally.missing == 0) {
    tell(fmt::format("nothing to do: {} has all {} runs", file, tally.finished_before));
  } else {
    tell(fmt::format("{} of {} runs ended in {}: {} done, {} diverged, {} failed", tally.ended(),
                     tally.missing, show_duration(tally.seconds), tally.done, tally.diverged,
                     tally.failed));
  }
  if (tally.unfinished_elsewhere > 0) {
    tell(fmt::format(
        "{0} also has {1} pending or failed runs that this spec does not ask for; run their "
        "spec, or take them back with `perfsweep withdraw {0}`",
        file, tally.unfinished_elsewhere));
  }
  return report_ending(tally, file);
}

int lead_run(spec::Spec spec, cluster::Coordinator& coordinator, const sweep::Options& options,
             sweep::Observer& observer) {
  sweep::Sweeper sweeper(coordinator, options, observer);
  return summarise(sweeper.run(std::move(spec)), options.output);
}

}  // namespace

Action define_run(CLI::App& command) {
  const auto options = std::make_shared<JobOptions>();
  add_job_options(command, *options);
  return [options] { return start_job("run", *options, lead_run); };
}

}  // namespace perfsweep::cli
