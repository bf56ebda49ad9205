#include <fmt/format.h>

#include <deque>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/prepare_file.hpp"
#include "spec/extension.hpp"
#include "store/rebuild.hpp"

namespace perfsweep::cli {
namespace {

struct MergeOptions {
  std::vector<std::string> files;
  std::string output;
};

int merge_command(const MergeOptions& options) {
  const std::filesystem::path output = output_path(options.output);
  const auto lock = lock_output(output);
  // An output that exists is one more source, so nothing in it is lost.
  std::vector<std::string> names = options.files;
  if (std::filesystem::exists(output)) names.insert(names.begin(), options.output);

  std::deque<store::ResultReader> readers;
  std::vector<store::Source> sources;
  Experiment whole;
  Layout layout;
  for (const std::string& name : names) {
    const store::ResultReader& reader = readers.emplace_back(name);
    whole = sources.empty() ? reader.experiment()
                            : spec::unite(whole, names[0], reader.experiment(), name);
    layout.include(reader.layout());
    sources.push_back({reader, reader.experiment(), name});
  }
  store::rebuild(output, whole, layout, sources);

  const store::ResultReader merged(output);
  const std::vector<Status>& status = merged.status();
  tell(fmt::format("{} has {} finished runs, {} pending and {} failed", options.output,
                   std::ranges::count_if(status, is_finished),
                   std::ranges::count(status, Status::pending),
                   std::ranges::count(status, Status::failed)));
  return exit_status::success;
}

}  // namespace

Action define_merge(CLI::App& command) {
  const auto options = std::make_shared<MergeOptions>();
  command.add_option("FILE", options->files, "Result files")->required();
  command.add_option("-o,--output", options->output, "The joined file; its runs are kept")
      ->type_name("FILE")
      ->required();
  return [options] { return merge_command(*options); };
}

}  // namespace perfsweep::cli
