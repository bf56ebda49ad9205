#include "sweep/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace perfsweep::cli {
namespace {

struct MergeOptions {
  std::vector<std::string> files;
  std::string output;
  bool same_plugin = false;
};

int merge_command(const MergeOptions& options) {
  Console console;
  const std::vector<Status> status =
      sweep::merge(options.files, options.output, options.same_plugin, console);
  tell(fmt::format("{} has {} finished runs, {} pending and {} failed", options.output,
                   std::ranges::count_if(status, is_finished),
                   std::ranges::count(status, Status::pending),
                   std::ranges::count(status, Status::failed)));
  return exit_status::success;
}

}  // namespace

Action define_merge(CLI::App& command) {
  const auto options = std::make_shared<MergeOptions>();
  command.add_option("FILE", options->files, "Result files")
      ->required()
      ->transform(text::with_home);
  add_output(command, options->output, "The joined file; its runs are kept");
  add_same_plugin(command, options->same_plugin);
  return [options] { return merge_command(*options); };
}

}  // namespace perfsweep::cli
