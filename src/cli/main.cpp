#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <map>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cluster/launcher.hpp"
#include "perfsweep/error.hpp"
#include "perfsweep/version.hpp"
#include "text/names.hpp"

namespace perfsweep {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "perfsweep " PERFSWEEP_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "Exit status: 0 done; 1 a claim is violated, a run failed or I/O failed; 2 bad input, "
        "with nothing changed; 75 stopped early, so run it again.");
    add_sweep_commands();
    add_file_commands();
    add_analysis_commands();
  }

  int execute(int argc, char** argv) {
    if (argc > 1 && argv[1][0] != '-' && !actions_.contains(argv[1])) {
      std::vector<std::string> names;
      for (const auto& [name, action] : actions_) names.push_back(name);
      throw BadInput(fmt::format("unknown command \"{}\"; {}", argv[1], suggest(argv[1], names)));
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return is_first_process() ? app_.exit(request) : exit_status::success;
    } catch (const CLI::ParseError& error) {
      throw BadInput(fmt::format("{}; see --help", error.what()));
    }
    return actions_.at(app_.get_subcommands()[0]->get_name())();
  }

 private:
  template <class Options>
  CLI::App& add(const char* name, const char* summary, int (*command)(const Options&),
                const Options& options) {
    actions_[name] = [command, &options] { return command(options); };
    return *app_.add_subcommand(name, summary);
  }

  static void add_spec(CLI::App& command, SpecOptions& spec) {
    command.add_option("SPEC", spec.path, "The spec file (TOML)")->required();
    // One string at a time: CLI11 would split a list in brackets that went into a vector.
    command.add_option("--set", "Change a key of the spec; may be repeated")
        ->type_name("table.key=VALUE")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each([&spec](const std::string& change) { spec.overrides.push_back(change); });
  }

  static void add_result_file(CLI::App& command, std::string& file) {
    command.add_option("FILE", file, "A result file")->required();
  }

  static void add_json(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Print JSON");
  }

  void add_sweep_commands() {
    CLI::App& plan = add("plan", "Check a spec and estimate its cost", plan_command, plan_);
    add_spec(plan, plan_.spec);
    add_json(plan, plan_.json);

    CLI::App& run = add("run", "Do the runs of a spec that FILE lacks", run_command, run_);
    add_spec(run, run_.spec);
    run.add_option("-o,--output", run_.output, "The result file (HDF5)")
        ->type_name("FILE")
        ->required();
    run.add_option("--time-limit", run_.time_limit,
                   "Stop after 90s, 10m or 2:00:00, with status 75");
    run.add_option("--threads", run_.threads,
                   "Per rank; default: OMP_NUM_THREADS, else its share of the cores")
        ->check(CLI::Range(1, 4096));
    run.add_option("--kernel", run_.kernel, "auto, reference, portable, sse4, avx2, avx512 or neon")
        ->capture_default_str();
    run.add_option("--snapshot-every", run_.snapshot_every, "How often runs in flight are saved")
        ->capture_default_str();
    run.add_option("--worker-timeout", run_.worker_timeout,
                   "The silence after which a rank counts as frozen")
        ->capture_default_str();

    add_spec(add("check", "Test a spec's gradient and sampler", check_command, check_), check_);
    add("problems", "List the problems, with their keys and defaults", problems_command, plugin_)
        .add_option("KIND", plugin_, "Only this problem, or this plug-in");
  }

  void add_file_commands() {
    CLI::App& status =
        add("status", "Count the runs and show the provenance", status_command, status_);
    add_result_file(status, status_.file);
    add_json(status, status_.json);

    CLI::App& merge = add("merge", "Join result files of one experiment", merge_command, merge_);
    merge.add_option("FILE", merge_.files, "Result files")->required();
    merge.add_option("-o,--output", merge_.output, "The joined file; its runs are kept")
        ->type_name("FILE")
        ->required();

    add_result_file(add("export", "Print CSV, a row for each run", export_command, export_),
                    export_);
  }

  void add_analysis_commands() {
    CLI::App& fit = add("fit", "Fit rates and floors, with intervals", fit_command, fit_);
    add_result_file(fit, fit_.file);
    fit.add_option("--metric", fit_.metric, "A per-run variable, or a trace's last checkpoint")
        ->capture_default_str();
    add_json(fit, fit_.json);

    CLI::App& verify = add("verify", "Check claims against the data", verify_command, verify_);
    add_result_file(verify, verify_.file);
    verify.add_option("--claim", verify_.claims, "Only this claim; may be repeated")
        ->allow_extra_args(false);
    verify.add_option_function<std::string>(
        "--bound", [this](const std::string& bound) { verify_.bound = bound; },
        "A bound of your own, in the axes, gamma and the constants");
    verify.add_option("--metric", verify_.metric, "What --bound limits")->capture_default_str();
    add_json(verify, verify_.json);

    CLI::App& report =
        add("report", "Write the findings and figures as one HTML page", report_command, report_);
    add_result_file(report, report_.file);
    report.add_option("-o,--output", report_.output, "The page")
        ->type_name("PAGE")
        ->capture_default_str();
    report.add_option("--figures", report_.figures, "Also save each figure there as PDF")
        ->type_name("DIR");
    report.add_option("--level", report_.level, "The SPS level for \"samples needed\"");
    report.add_option("--claim", report_.claims, "As for verify")->allow_extra_args(false);
    report.add_option("--bound", report_.bound, "As for verify");
  }

  CLI::App app_{"Sweeps, rates and bounds for SGD under performative prediction.", "perfsweep"};
  std::map<std::string, std::function<int()>> actions_;
  PlanOptions plan_;
  RunOptions run_;
  SpecOptions check_;
  std::string plugin_;
  StatusOptions status_;
  MergeOptions merge_;
  std::string export_;
  FitOptions fit_;
  VerifyOptions verify_;
  ReportOptions report_;
};

}  // namespace

int report_current_error() {
  try {
    throw;
  } catch (const BadInput& error) {
    // Every process of a job meets the same bad argument. The first one speaks, and fails, for all:
    // a launcher would kill it before it had spoken if another one failed first.
    if (!is_first_process()) return exit_status::success;
    tell(fmt::format("perfsweep: {}", error.what()));
    return exit_status::refused;
  } catch (const std::bad_alloc&) {
    tell("perfsweep: there is not enough memory");
  } catch (const std::exception& error) {
    tell(fmt::format("perfsweep: {}", error.what()));
  } catch (...) {
    tell("perfsweep: the problem threw something that is not a std::exception");
  }
  return exit_status::failure;
}

}  // namespace perfsweep

int main(int argc, char** argv) {
  try {
    const int status = perfsweep::CommandLine().execute(argc, argv);
    if (std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return status;
  } catch (...) {
    return perfsweep::report_current_error();
  }
}
