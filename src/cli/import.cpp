#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/imported.hpp"
#include "imported/runs.hpp"
#include "perfsweep/error.hpp"
#include "sweep/output_file.hpp"
#include "sweep/prepare_file.hpp"

namespace perfsweep::cli {
namespace {

struct ImportOptions {
  std::string table, output;
  imported::Choice choice;
};

int import_command(const ImportOptions& options) {
  Console console;
  const sweep::OutputFile output(options.output, console);
  if (std::filesystem::exists(output.path())) {
    throw BadInput(fmt::format(
        "{} exists; remove it, or import under another name and join the two with merge",
        options.output));
  }
  const imported::Runs runs = imported::read_runs(options.table, options.choice);
  const std::size_t count = runs.results.outcomes.size();
  for (const std::string& note : runs.notes) console.note(note);
  for (const std::string& warning : runs.warnings) console.warn(warning);
  sweep::warn_if_mostly_empty(runs.experiment.grid, runs.layout, count, console);
  output.create({runs.experiment, runs.layout}, runs.results);

  std::vector<std::string> metrics;
  for (const Variable& variable : runs.layout.variables) metrics.push_back(variable.name);
  console.note(fmt::format("{} has {} runs, with the axes {} and the metrics [{}]", options.output,
                           count, to_text(runs.experiment.fixed.value(imported_axes_key)),
                           fmt::join(metrics, ", ")));
  return exit_status::success;
}

}  // namespace

Action define_import(CLI::App& command) {
  const auto options = std::make_shared<ImportOptions>();
  command.add_option("TABLE", options->table, "A table with a row for each run, and T and seed")
      ->required()
      ->transform(text::with_home);
  add_output(command, options->output, "The result file to make");
  const auto add_columns = [&](const char* name, std::vector<std::string>& columns,
                               const char* help) {
    command.add_option(name, columns, help)->type_name("COLUMN")->allow_extra_args(false);
  };
  add_columns("--value", options->choice.values, "A metric (the last column); may be repeated");
  add_columns("--drop", options->choice.dropped, "A column to leave out; may be repeated");
  return [options] { return import_command(*options); };
}

}  // namespace perfsweep::cli
