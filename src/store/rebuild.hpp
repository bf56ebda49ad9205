#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/experiment.hpp"
#include "core/record.hpp"

namespace perfsweep::store {

class ResultReader;

struct Source {
  const ResultReader& reader;
  /// The reader's experiment, with the keys of this release.
  Experiment experiment;
  std::string name;
};

/// Makes `path` a file of `experiment` with all the sources' runs, in one step that happens whole
/// or not at all. With no source it creates a file, with `path` as the source it extends it, and
/// with several it merges. Throws BadInput if two sources have one run from one kernel with other
/// bits.
void rebuild(const std::filesystem::path& path, const Experiment& experiment, const Layout& layout,
             std::span<const Source> sources, const std::vector<bool>& requested = {});

}  // namespace perfsweep::store
