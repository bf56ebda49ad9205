#include <fmt/chrono.h>
#include <fmt/format.h>

#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/choose_kernel.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/duration.hpp"
#include "cli/file_keeper.hpp"
#include "cli/prepare_file.hpp"
#include "cluster/launcher.hpp"
#include "cluster/signals.hpp"
#include "cluster/worker.hpp"
#include "kernels/simd.hpp"
#include "perfsweep/version.hpp"
#include "spec/experiment_json.hpp"

namespace perfsweep::cli {
namespace {

struct RunOptions {
  SpecOptions spec;
  std::string output;
  std::string time_limit;
  std::string snapshot_every = "60s";
  std::string worker_timeout = "60s";
  std::string kernel = "auto";
  /// 0 leaves the choice to OMP_NUM_THREADS or the rank's share of the cores.
  int threads = 0;
};

// A worker reads its data in its first task, so that its main thread stays free to answer.
cluster::Execute prepare_worker(cluster::Setup setup) {
  struct Lazy {
    cluster::Setup setup;
    std::mutex mutex;
    std::unique_ptr<descent::Engine> engine;

    descent::Engine& get() {
      const std::lock_guard lock(mutex);
      if (!engine) {
        Experiment experiment = spec::experiment_from_json(setup.experiment_json);
        experiment.data_hash = setup.data_hash;
        experiment.plugin_hash = setup.plugin_hash;
        spec::Inputs inputs = spec::load_inputs(experiment, setup.plugin_path, setup.data_bytes);
        engine = std::make_unique<descent::Engine>(std::move(experiment), std::move(inputs),
                                                   setup.target);
        std::string().swap(setup.data_bytes);
      }
      return *engine;
    }
  };
  auto lazy = std::make_shared<Lazy>();
  lazy->setup = std::move(setup);
  return [lazy](const Task& task, Supervisor& supervisor) {
    lazy->get().execute(task, lazy->setup.layout, supervisor);
  };
}

std::string launch_record(const RunOptions& options, const std::vector<int>& threads,
                          Target target) {
  std::string command = "run " + options.spec.path;
  for (const std::string& change : options.spec.overrides) command += " --set " + change;
  const nlohmann::ordered_json launch = {
      {"version", PERFSWEEP_VERSION},
      {"time", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
      {"ranks", threads.size()},
      {"threads", std::ranges::max(threads)},
      {"kernel", name_of(target)},
      {"command", command.substr(0, 180)}};
  return launch.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

int summarise(const FileKeeper& keeper, std::size_t runs, const std::string& file, double seconds) {
  tell(fmt::format("{} of {} runs ended in {}: {} done, {} diverged, {} failed", keeper.ended(),
                   runs, show_duration(seconds), keeper.ended(Status::done),
                   keeper.ended(Status::diverged), keeper.ended(Status::failed)));
  if (keeper.ended(Status::failed) > 0) {
    tell(fmt::format("first failure: {}\n`perfsweep status {}` lists them all",
                     keeper.first_failure(), file));
  }
  if (keeper.ended() < runs) {
    tell(fmt::format("stopped early; {} has all finished work, so run the same command again",
                     file));
    return exit_status::run_again;
  }
  return keeper.ended(Status::failed) > 0 ? exit_status::failure : exit_status::success;
}

// Does the placed runs that the file lacks.
int do_missing_runs(const RunOptions& options, cluster::Coordinator& coordinator,
                    cluster::Setup setup, std::shared_ptr<descent::Engine> engine,
                    PlacedRuns placed, const std::filesystem::path& path) {
  const double began = cluster::now();
  const Grid& grid = placed.experiment.grid;
  store::ResultWriter writer(path);
  writer.request(placed.wanted);
  store::SnapshotFile snapshots(path, placed.experiment, writer.status());
  if (snapshots.damaged() > 0) warn_user("some snapshots are damaged, so their runs start again");

  std::size_t finished = 0;
  std::size_t missing = 0;
  double resumed_cost = 0;
  for (std::size_t run = 0; run < placed.wanted.size(); ++run) {
    if (!placed.wanted[run]) continue;
    placed.wanted[run] = !is_finished(writer.status()[run]);
    ++(placed.wanted[run] ? missing : finished);
    if (const Snapshot* snapshot = snapshots.find(run, static_cast<std::int8_t>(setup.target))) {
      const Place at = grid.place_of(run);
      resumed_cost += placed.costs[at.variant].of_run(grid.K[at.K], grid.T[at.T]) *
                      static_cast<double>(snapshot->steps) /
                      static_cast<double>(grid.K[at.K] * grid.T[at.T]);
    }
  }
  if (missing == 0) {
    snapshots.save();
    tell(fmt::format("nothing to do: {} has all {} runs", options.output, finished));
    return exit_status::success;
  }

  const int threads = std::accumulate(setup.threads.begin(), setup.threads.end(), 0);
  tell(fmt::format("{} runs to do, {} finished before; ranks: {}, threads in all: {}, kernel: {}",
                   missing, finished, setup.threads.size(), threads, name_of(setup.target)));
  writer.add_launch(launch_record(options, setup.threads, setup.target));
  setup.layout = writer.layout();
  cluster::RunQueue queue(grid, std::move(placed.wanted), placed.costs, setup.layout.record_size(),
                          threads);
  FileKeeper keeper(writer, snapshots, setup.target,
                    {missing, queue.remaining_cost() - resumed_cost});
  // The coordinator's threads may outlive this function, if it throws.
  const cluster::Execute execute = [engine = std::move(engine), layout = setup.layout](
                                       const Task& task, Supervisor& supervisor) {
    engine->execute(task, layout, supervisor);
  };
  try {
    coordinator.run(std::move(setup), queue, execute, keeper);
    keeper.flush();
  } catch (const std::exception& error) {
    try {
      keeper.flush();
    } catch (const std::exception& later) {
      if (std::string_view(later.what()) != error.what()) warn_user(later.what());
    }
    throw std::runtime_error(
        fmt::format("{}\nThe runs that {} marks as finished are intact. Remove "
                    "the cause and run the same command again.",
                    error.what(), options.output));
  }
  return summarise(keeper, missing, options.output, cluster::now() - began);
}

int coordinate(const RunOptions& options, cluster::Coordinator& coordinator) {
  spec::Spec spec = spec::load_spec(options.spec.path, options.spec.overrides);
  const std::filesystem::path path = output_path(options.output);
  const auto lock = lock_output(path);
  std::unique_ptr<store::ResultReader> existing;
  if (std::filesystem::exists(path)) existing = std::make_unique<store::ResultReader>(path);

  cluster::Setup setup;
  const std::optional<Target> kernel_of_file = existing ? first_kernel(*existing) : std::nullopt;
  setup.target = choose_kernel(options.kernel, coordinator.ranks(), kernel_of_file);
  auto engine = std::make_shared<descent::Engine>(spec.experiment, spec.inputs, setup.target);
  const descent::Survey survey = engine->survey(spec);
  PlacedRuns placed = prepare_file(path, existing.get(), spec, survey);
  existing.reset();

  for (const std::string& note : survey.notes) tell(note);
  if (!survey.uses_simd) {
    setup.target = Target::reference;
  } else if (kernel_of_file && kernel_of_file != setup.target) {
    warn_user(
        fmt::format("{} was begun with the {} kernel and goes on with {}, which differs in "
                    "rounding; each run's kernel is recorded",
                    options.output, name_of(*kernel_of_file), name_of(setup.target)));
  }
  setup.threads = cluster::choose_threads(coordinator.ranks());
  if (const auto warning = cluster::crowding_warning(coordinator.ranks(), setup.threads))
    warn_user(*warning);
  setup.experiment_json = spec::to_json(placed.experiment);
  // The engine that surveyed has made a data set already, but it numbers runs by the spec's grid.
  if (setup.experiment_json != spec::to_json(spec.experiment)) {
    engine = std::make_shared<descent::Engine>(placed.experiment, spec.inputs, setup.target);
  }
  setup.data_hash = placed.experiment.data_hash;
  setup.plugin_hash = placed.experiment.plugin_hash;
  setup.plugin_path = spec.inputs.plugin_path;
  setup.data_bytes = std::move(spec.data_bytes);
  return do_missing_runs(options, coordinator, std::move(setup), std::move(engine),
                         std::move(placed), path);
}

int run_command(const RunOptions& options) {
  cluster::catch_stop_signals();
  cluster::Timing timing{
      .snapshot_every = parse_duration("--snapshot-every", options.snapshot_every),
      .worker_timeout = parse_duration("--worker-timeout", options.worker_timeout)};
  if (!options.time_limit.empty()) {
    timing.deadline = cluster::now() + parse_duration("--time-limit", options.time_limit);
  }

  cluster::World world;
  if (world.size() == 1 && cluster::slurm_step_tasks() > 1) {
    throw BadInput(
        fmt::format("srun started {} tasks that cannot reach each other, and each would "
                    "be rank 0; use srun --mpi=pmix, or mpirun",
                    cluster::slurm_step_tasks()));
  }
  cluster::Hello hello = cluster::describe_this_rank(options.threads);
  hello.targets = kernels::available_targets();
  if (world.rank() > 0) {
    try {
      cluster::work(world, hello, prepare_worker);
    } catch (...) {
      warn_user(fmt::format("rank {} on {} cannot go on", world.rank(), hello.host));
      world.abort(report_current_error());
    }
    return exit_status::success;  // the job's status is rank 0's
  }

  cluster::Coordinator coordinator(world, std::move(hello), timing);
  int status = exit_status::failure;
  try {
    status = coordinate(options, coordinator);
  } catch (...) {
    status = report_current_error();
  }
  coordinator.dismiss(status);
  return status;
}

}  // namespace

Action define_run(CLI::App& command) {
  const auto options = std::make_shared<RunOptions>();
  add_spec(command, options->spec);
  command.add_option("-o,--output", options->output, "The result file (HDF5)")
      ->type_name("FILE")
      ->required();
  command.add_option("--time-limit", options->time_limit,
                     "Stop after 90s, 10m or 2:00:00, with status 75");
  command
      .add_option("--threads", options->threads,
                  "Per rank; default: OMP_NUM_THREADS, else its share of the cores")
      ->check(CLI::Range(1, 4096));
  command
      .add_option("--kernel", options->kernel,
                  "auto, reference, portable, sse4, avx2, avx512 or neon")
      ->capture_default_str();
  command
      .add_option("--snapshot-every", options->snapshot_every, "How often runs in flight are saved")
      ->capture_default_str();
  command
      .add_option("--worker-timeout", options->worker_timeout,
                  "The silence after which a rank counts as frozen")
      ->capture_default_str();
  return [options] { return run_command(*options); };
}

}  // namespace perfsweep::cli
