#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "store/lock.hpp"
#include "store/reader.hpp"
#include "store/rebuild.hpp"
#include "sweep/observer.hpp"

namespace perfsweep::sweep {

/// The right to write a result file, which need not exist yet, and the side files beside it.
class OutputFile {
 public:
  /// Throws BadInput if the file cannot be written, or if another perfsweep is writing it.
  OutputFile(const std::string& given, Observer& observer);

  /// Links are followed, so that two names of a file share one lock.
  const std::filesystem::path& path() const { return path_; }
  /// Null if there is no such file yet.
  std::unique_ptr<store::ResultReader> open() const;
  /// As store::rebuild.
  void rebuild(const store::Blueprint& blueprint, std::span<const store::Source> sources,
               const std::vector<bool>& requested = {}) const;
  /// As store::create_with_runs.
  void create(const store::Blueprint& blueprint, const Results& results) const;

 private:
  std::filesystem::path path_;
  store::WriterLock lock_;
  Observer& observer_;
};

}  // namespace perfsweep::sweep
