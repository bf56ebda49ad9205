#include "sweep/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "perfsweep/error.hpp"
#include "store/side_files.hpp"

namespace perfsweep::sweep {
namespace {

namespace fs = std::filesystem;

fs::path writable_path(const std::string& given) {
  std::error_code error;
  fs::path path = given;
  for (int links = 0; links < 40 && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  if (!path.has_filename() || fs::is_directory(path, error)) {
    throw BadInput(fmt::format("-o needs the name of a file, not \"{}\"", given));
  }
  store::check_name_length(path);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
    throw BadInput(
        fmt::format("cannot write {}: {}", given, std::generic_category().message(errno)));
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(const std::string& given, Observer& observer)
    : path_(writable_path(given)), lock_(path_), observer_(observer) {
  if (!lock_.held()) {
    observer.warn(
        fmt::format("the file system of {} has no locks, so nothing keeps a second writer out",
                    path_.string()));
  }
  store::claim_side_files(path_, lock_);
}

std::unique_ptr<store::ResultReader> OutputFile::open() const {
  return fs::exists(path_) ? std::make_unique<store::ResultReader>(path_) : nullptr;
}

void OutputFile::rebuild(const store::Blueprint& blueprint, std::span<const store::Source> sources,
                         const std::vector<bool>& requested) const {
  store::claim_side_files(path_, lock_);
  lock_.set_drafting(true);
  const std::vector<std::string> warnings = store::rebuild(path_, blueprint, sources, requested);
  lock_.set_drafting(false);
  for (const std::string& warning : warnings) observer_.warn(warning);
}

void OutputFile::create(const store::Blueprint& blueprint, const Results& results) const {
  lock_.set_drafting(true);
  store::create_with_runs(path_, blueprint, results);
  lock_.set_drafting(false);
}

}  // namespace perfsweep::sweep
