#include "cli/prepare_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "spec/extension.hpp"
#include "store/rebuild.hpp"

namespace perfsweep::cli {

namespace fs = std::filesystem;

fs::path output_path(const std::string& given) {
  std::error_code error;
  fs::path path = given;
  for (int links = 0; links < 40 && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  if (!path.has_filename() || fs::is_directory(path, error)) {
    throw BadInput(fmt::format("-o needs the name of a file, not \"{}\"", given));
  }
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    throw BadInput(
        fmt::format("cannot write {}: {}", given, std::generic_category().message(errno)));
  }
  return path;
}

std::unique_ptr<store::WriterLock> lock_output(const fs::path& path) {
  auto lock = std::make_unique<store::WriterLock>(path);
  if (!lock->held()) {
    warn_user(fmt::format(
        "the file system of {} has no locks, so nothing keeps a second writer out", path.string()));
  }
  return lock;
}

std::optional<Target> first_kernel(const store::ResultReader& file) {
  for (const std::string& text : file.launches()) {
    const auto launch = nlohmann::json::parse(text, nullptr, false);
    if (!launch.is_object()) continue;
    const auto* name = std::ranges::find(target_names, launch.value("kernel", ""));
    if (name != target_names.end()) return static_cast<Target>(name - target_names.begin());
  }
  return {};
}

PlacedRuns prepare_file(const fs::path& path, const store::ResultReader* existing,
                        const spec::Spec& spec, const descent::Survey& survey) {
  if (existing == nullptr) {
    store::rebuild(path, spec.experiment, survey.layout, {}, spec.wanted);
    return {spec.experiment, spec.wanted, survey.costs};
  }
  const store::Source old{*existing, spec::with_defaults(existing->experiment(), spec.defaults),
                          path.string()};
  PlacedRuns placed;
  try {
    placed.experiment = spec::unite(old.experiment, old.name, spec.experiment, "the spec");
  } catch (const BadSetting& error) {
    const bool could_be_axis = spec.axis_keys.contains(error.key());
    throw spec.locate(
        {error.key(),
         fmt::format("{}; write to another file{}", error.what(),
                     could_be_axis ? ", or move the key into [grid] to keep both" : "")});
  }
  const Grid& grid = placed.experiment.grid;
  const spec::RunMap to_file(spec.experiment, placed.experiment);
  placed.wanted.resize(grid.runs());
  placed.costs.resize(grid.variants());
  for (std::size_t run = 0; run < spec.wanted.size(); ++run) {
    if (spec.wanted[run]) placed.wanted[to_file(run)] = true;
  }
  const std::size_t runs_per_variant = spec.wanted.size() / survey.costs.size();
  for (std::size_t variant = 0; variant < survey.costs.size(); ++variant) {
    placed.costs[grid.place_of(to_file(variant * runs_per_variant)).variant] =
        survey.costs[variant];
  }

  Layout layout = existing->layout();
  layout.include(survey.layout);
  if (grid != old.experiment.grid || layout != existing->layout() ||
      existing->addresses().empty()) {
    tell(fmt::format("extending {} to a grid of {} runs", old.name, grid.runs()));
    store::rebuild(path, placed.experiment, layout, {&old, 1}, placed.wanted);
  }
  return placed;
}

}  // namespace perfsweep::cli
