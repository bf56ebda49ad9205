#include "unpack/unpack.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace perfsweep::cli {
namespace {

struct UnpackOptions {
  std::string file, directory;
};

int unpack_command(const UnpackOptions& options) {
  const unpack::Contents contents = unpack::contents_of(store::ResultReader(options.file));
  unpack::write_files(contents, options.directory);
  for (const auto& [name, bytes] : contents.files) {
    tell(fmt::format("Wrote {}", (std::filesystem::path(options.directory) / name).string()));
  }
  for (const std::string& phrase : contents.lacking) {
    warn_user(fmt::format("{} lacks {}", options.file, phrase));
  }
  return exit_status::success;
}

}  // namespace

Action define_unpack(CLI::App& command) {
  const auto options = std::make_shared<UnpackOptions>();
  add_result_file(command, options->file);
  add_output(command, options->directory, "The directory for spec.toml and what it names");
  command.get_option("--output")->type_name("DIR");
  return [options] { return unpack_command(*options); };
}

}  // namespace perfsweep::cli
