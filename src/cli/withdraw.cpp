#include "sweep/withdraw.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace perfsweep::cli {
namespace {

struct WithdrawOptions {
  std::string file;
  std::optional<std::string> where;
};

int withdraw_command(const WithdrawOptions& options) {
  Console console;
  const std::size_t count = sweep::withdraw(options.file, options.where, console);
  tell(fmt::format("withdrew {} pending or failed run{} from {}", count, count == 1 ? "" : "s",
                   options.file));
  return exit_status::success;
}

}  // namespace

Action define_withdraw(CLI::App& command) {
  const auto options = std::make_shared<WithdrawOptions>();
  add_result_file(command, options->file);
  command
      .add_option_function<std::string>(
          "--where", [options](const std::string& condition) { options->where = condition; },
          "Only the runs for which this holds, such as \"T > 1e9\"")
      ->type_name("EXPR");
  return [options] { return withdraw_command(*options); };
}

}  // namespace perfsweep::cli
