#pragma once

#include <filesystem>
#include <memory>

#include "store/file.hpp"

namespace perfsweep::store {

/// Keeps a second writer away from a result file. The kernel frees it when its process dies.
/// It is taken on FILE.lock, because readers lock FILE itself and an extension replaces FILE.
class WriterLock {
 public:
  /// Throws BadInput if another writer is alive, if nothing can be written at that place, or if
  /// FILE.lock is some other file.
  explicit WriterLock(const std::filesystem::path& result_file);
  ~WriterLock();

  /// False on a file system without locks.
  bool held() const { return held_; }

  /// The lock file says whether FILE.partial is being built. A writer that finds this so knows that
  /// FILE.partial is the draft of one that was killed, and not a file of the user's.
  bool is_drafting() const { return file_->size() > 0; }
  void set_drafting(bool drafting) const;

 private:
  std::filesystem::path path_;
  std::unique_ptr<File> file_;
  bool held_ = false;
};

}  // namespace perfsweep::store
