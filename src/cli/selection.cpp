#include "cli/selection.hpp"

#include "cli/commands.hpp"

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

}  // namespace perfsweep::cli
