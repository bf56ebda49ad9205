#include "cli/file_keeper.hpp"

#include "cli/console.hpp"

namespace perfsweep::cli {

FileKeeper::FileKeeper(store::ResultWriter& writer, store::SnapshotFile& snapshots, Target target,
                       Progress progress)
    : writer_(writer),
      snapshots_(snapshots),
      kernel_(static_cast<std::int8_t>(target)),
      progress_(progress),
      ended_(writer.status().size()) {}

void FileKeeper::save(const Results& results) {
  writer_.write(results);
  for (const Outcome& outcome : results.outcomes) {
    if (ended_[outcome.run]) continue;
    ended_[outcome.run] = true;
    ++counts_.at(static_cast<std::size_t>(outcome.status));
    snapshots_.erase(outcome.run);
    if (first_failure_.empty()) first_failure_ = outcome.message;
  }
}

void FileKeeper::save(Snapshot snapshot) {
  if (ended_[snapshot.run]) return;
  // The ranks answer one request within moments of each other; wait for them and save once.
  if (!has_new_snapshots_) snapshot_time_.restart();
  has_new_snapshots_ = true;
  snapshots_.put(std::move(snapshot), kernel_);
}

const Snapshot* FileKeeper::snapshot_of(std::uint64_t run) const {
  return snapshots_.find(run, kernel_);
}

void FileKeeper::tick(double cost_done) {
  if (has_new_snapshots_ && snapshot_time_.due()) flush();
  if (commit_time_.due()) writer_.commit_in_background();
  progress_.show(ended(), cost_done);
}

void FileKeeper::warn(const std::string& message) { warn_user(message); }

void FileKeeper::flush() {
  writer_.commit();
  snapshots_.save();
  has_new_snapshots_ = false;
}

}  // namespace perfsweep::cli
