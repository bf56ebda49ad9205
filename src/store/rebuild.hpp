#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "store/create.hpp"

namespace perfsweep::store {

class ResultReader;

struct Source {
  const ResultReader& reader;
  /// The reader's experiment, with the keys of this release.
  Experiment experiment;
  /// The file's path.
  std::string name;
};

/// Makes `path` a file of the blueprint with all the sources' runs, and with what the user has
/// added to them, in one step that happens whole or not at all. With no source it creates a file,
/// with `path` as the source it extends it, and with several it merges. Returns a warning for each
/// source of which something could not be kept. Throws BadInput if two sources have one run from
/// one kernel with other bits. The file has the blueprint's rounds, or else those of the sources.
std::vector<std::string> rebuild(const std::filesystem::path& path, Blueprint blueprint,
                                 std::span<const Source> sources,
                                 const std::vector<bool>& requested = {});

/// Makes `path` a file of the blueprint with these runs, also in one step.
void create_with_runs(const std::filesystem::path& path, const Blueprint& blueprint,
                      const Results& results);

}  // namespace perfsweep::store
