#pragma once

#include <filesystem>
#include <optional>

#include "descent/engine.hpp"
#include "store/lock.hpp"
#include "store/reader.hpp"

namespace perfsweep::cli {

/// The path that a writer uses: links are followed, so that two names of a file share one lock.
std::filesystem::path output_path(const std::string& given);
/// Takes the lock, and warns where the file system has none.
std::unique_ptr<store::WriterLock> lock_output(const std::filesystem::path& path);

/// The kernel of the file's first launch.
std::optional<Target> first_kernel(const store::ResultReader& file);

/// A spec's runs, placed in the grid of its result file.
struct PlacedRuns {
  Experiment experiment;
  std::vector<bool> wanted;
  std::vector<RunCost> costs;
};

/// Creates the file, or extends `existing` if the spec does not fit in it. Throws BadInput, with
/// nothing changed, if it holds another experiment.
PlacedRuns prepare_file(const std::filesystem::path& path, const store::ResultReader* existing,
                        const spec::Spec& spec, const descent::Survey& survey);

}  // namespace perfsweep::cli
