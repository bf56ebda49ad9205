#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/duration.hpp"
#include "sweep/job.hpp"
#include "sweep/sweeper.hpp"

namespace perfsweep::cli {
namespace {

struct RunOptions {
  SpecOptions spec;
  sweep::Options sweep;
  std::optional<std::string> time_limit, progress_every;
  std::string snapshot_every = "60s";
  std::string worker_timeout = "60s";
  std::string stop_timeout = "30s";
  /// 0 leaves the choice to OMP_NUM_THREADS or the rank's share of the cores.
  int threads = 0;
};

cluster::Timing timing_of(const RunOptions& options) {
  cluster::Timing timing{
      .snapshot_every = parse_duration("--snapshot-every", options.snapshot_every),
      .worker_timeout = parse_duration("--worker-timeout", options.worker_timeout),
      .stop_timeout = parse_duration("--stop-timeout", options.stop_timeout)};
  if (options.time_limit) {
    timing.deadline = cluster::now() + parse_duration("--time-limit", *options.time_limit);
  }
  return timing;
}

int summarise(const sweep::Tally& tally, const std::string& file) {
  if (tally.missing == 0) {
    tell(fmt::format("nothing to do: {} has all {} runs", file, tally.finished_before));
  } else {
    tell(fmt::format("{} of {} runs ended in {}: {} done, {} diverged, {} failed", tally.ended(),
                     tally.missing, show_duration(tally.seconds), tally.done, tally.diverged,
                     tally.failed));
  }
  if (tally.stalled > 0) {
    tell(fmt::format(
        "warning: in {} runs the last steps were too small to move θ in float32 (see "
        "stall_gradient), so rounding decides their error; precision = \"double\" goes further",
        tally.stalled));
  }
  if (tally.unfinished_elsewhere > 0) {
    tell(fmt::format(
        "{0} also has {1} pending or failed runs that this spec does not ask for; run their "
        "spec, or take them back with `perfsweep withdraw {0}`",
        file, tally.unfinished_elsewhere));
  }
  if (tally.failed > 0) {
    tell(fmt::format("first failure: {}\n`perfsweep status {}` lists them all", tally.first_failure,
                     file));
  }
  if (tally.ending() == sweep::Ending::stopped) {
    tell(fmt::format("stopped early; {} has all finished work, so run the same command again",
                     file));
    return exit_status::run_again;
  }
  return tally.ending() == sweep::Ending::failed ? exit_status::failure : exit_status::success;
}

int run_command(const RunOptions& options) {
  sweep::Options sweep_options = options.sweep;
  sweep_options.command = "run " + options.spec.path;
  for (const std::string& change : options.spec.overrides)
    sweep_options.command += " --set " + change;
  Console console(options.progress_every
                      ? std::optional(parse_duration("--progress-every", *options.progress_every))
                      : std::nullopt);
  const auto lead = [&](cluster::Coordinator& coordinator) {
    spec::Spec spec =
        sweep::load_spec_in_job(options.spec.path, options.spec.overrides, coordinator, console);
    sweep::Sweeper sweeper(coordinator, sweep_options, console);
    return summarise(sweeper.run(std::move(spec)), options.sweep.output);
  };
  return sweep::run_job(options.threads, timing_of(options), console, lead, report_current_error);
}

}  // namespace

Action define_run(CLI::App& command) {
  const auto options = std::make_shared<RunOptions>();
  add_spec(command, options->spec);
  add_output(command, options->sweep.output, "The result file (HDF5)");
  command.add_option_function<std::string>(
      "--time-limit", [options](const std::string& limit) { options->time_limit = limit; },
      "Stop after 90s, 10m or 2:00:00, with status 75");
  command
      .add_option("--threads", options->threads,
                  "Per rank; default: OMP_NUM_THREADS, else its share of the cores")
      ->check(CLI::Range(1, 4096));
  command
      .add_option("--kernel", options->sweep.kernel,
                  "auto, reference, portable, sse4, avx2, avx512 or neon")
      ->capture_default_str();
  command
      .add_option("--snapshot-every", options->snapshot_every, "How often runs in flight are saved")
      ->capture_default_str();
  command
      .add_option("--worker-timeout", options->worker_timeout,
                  "The silence after which a rank counts as frozen")
      ->capture_default_str();
  command
      .add_option("--stop-timeout", options->stop_timeout,
                  "How long a stop waits for the runs in flight")
      ->capture_default_str();
  command.add_option_function<std::string>(
      "--progress-every", [options](const std::string& time) { options->progress_every = time; },
      "How often a log gets a line of progress; by default ever more rarely");
  add_same_plugin(command, options->sweep.same_plugin);
  return [options] { return run_command(*options); };
}

}  // namespace perfsweep::cli
