#pragma once

#include <filesystem>
#include <memory>

#include "store/file.hpp"

namespace perfsweep::store {

/// Keeps a second writer away from a result file. The kernel frees it when its process dies.
/// It is taken on FILE.lock, because readers lock FILE itself and an extension replaces FILE.
class WriterLock {
 public:
  /// Throws BadInput if another writer is alive, or if nothing can be written at that place.
  explicit WriterLock(const std::filesystem::path& result_file);
  ~WriterLock();

  /// False on a file system without locks.
  bool held() const { return held_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<File> file_;
  bool held_ = false;
};

}  // namespace perfsweep::store
