#include "cli/file_sweep.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "perfsweep/error.hpp"
#include "spec/where.hpp"

namespace perfsweep::cli {

void add_formula(CLI::App& command, const std::string& name, std::optional<std::string>& formula,
                 const std::string& help) {
  command
      .add_option_function<std::string>(
          name, [&formula](const std::string& text) { formula = text; }, help)
      ->type_name("EXPR");
}

void add_selection(CLI::App& command, Selection& selection) {
  add_result_file(command, selection.file);
  add_formula(command, "--where", selection.where, "Only the runs that meet this, as in a spec");
}

FileSweep::FileSweep(const Selection& selection) : reader_(selection.file) {
  if (!selection.where) return;
  const std::vector<bool> kept = spec::runs_where(*selection.where, experiment());
  selected_ = reader_.status();
  for (std::size_t run = 0; run < kept.size(); ++run) {
    if (!kept[run]) selected_[run] = Status::not_requested;
  }
  if (counts().requested() == 0) {
    throw BadInput(
        fmt::format("where = \"{}\" keeps no run that {} has", *selection.where, selection.file));
  }
}

}  // namespace perfsweep::cli
