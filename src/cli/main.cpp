#include <fcntl.h>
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

namespace perfsweep::cli {
namespace {

struct Command {
  const char* name;
  const char* summary;
  Action (*define)(CLI::App&);
};

const std::vector<Command> commands = {
    {"plan", "Check a spec and estimate its cost", define_plan},
    {"run", "Do the runs of a spec that FILE lacks", define_run},
    {"decide", "Run a spec, then add seeds and T until the findings are settled", define_decide},
    {"check", "Test a spec's gradient and sampler", define_check},
    {"problems", "List the problems and rules, with their keys and defaults", define_problems},
    {"status", "Count the runs and show the provenance", define_status},
    {"merge", "Join result files of one experiment", define_merge},
    {"withdraw", "Take back pending and failed runs", define_withdraw},
    {"export", "Print CSV, a row for each run", define_export},
    {"import", "Make a result file of runs that were done elsewhere", define_import},
    {"unpack", "Write out the spec of a result file, and what it names", define_unpack},
    {"fit", "Fit rates and floors, with intervals", define_fit},
    {"verify", "Check claims against the data", define_verify},
    {"compare", "Say which method is better, and by how much", define_compare},
    {"report", "Write the findings and figures as one HTML page", define_report},
};

// A file that is opened gets the lowest free number. Were that of a closed standard stream,
// messages would land in the file. So /dev/null takes it, opened the other way round: using it
// still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) >= 0) continue;
    if (open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream)
      std::_Exit(exit_status::failure);
  }
}

int execute(int argc, char** argv) {
  CLI::App app("Sweeps, rates and bounds for SGD under performative prediction.", "perfsweep");
  app.set_version_flag("--version", "perfsweep " PERFSWEEP_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit status: 0 done; 1 a claim is violated, a run failed or I/O failed; 2 bad input, "
      "with nothing changed; 75 stopped early, so run it again.");
  std::map<std::string, Action> actions;
  std::vector<std::string> names;
  for (const Command& command : commands) {
    actions[command.name] = command.define(*app.add_subcommand(command.name, command.summary));
    names.emplace_back(command.name);
  }
  if (argc > 1 && argv[1][0] != '-' && !actions.contains(argv[1])) {
    throw BadInput(
        fmt::format("unknown command \"{}\"; {}", argv[1], text::suggest(argv[1], names)));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return cluster::is_first_process() ? app.exit(request) : exit_status::success;
  } catch (const CLI::ExtrasError& error) {
    // A shell makes several arguments of grid.T={from=1,to=9,count=3}.
    const bool has_key = std::string_view(error.what()).find('=') != std::string_view::npos;
    throw BadInput(
        fmt::format("{}; {}", error.what(),
                    has_key ? "each key needs its own --set, and a range in braces needs quotes"
                            : "see --help"));
  } catch (const CLI::ParseError& error) {
    throw BadInput(fmt::format("{}; see --help", error.what()));
  }
  return actions.at(app.get_subcommands()[0]->get_name())();
}

}  // namespace

int report_current_error() {
  try {
    throw;
  } catch (const BadInput& error) {
    // Every process of a job meets the same bad argument. The first one speaks, and fails, for all:
    // a launcher would kill it before it had spoken if another one failed first.
    if (!cluster::is_first_process()) return exit_status::success;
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

}  // namespace perfsweep::cli

int main(int argc, char** argv) {
  perfsweep::cli::occupy_closed_streams();
  try {
    const int status = perfsweep::cli::execute(argc, argv);
    if (std::fflush(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return status;
  } catch (...) {
    return perfsweep::cli::report_current_error();
  }
}
