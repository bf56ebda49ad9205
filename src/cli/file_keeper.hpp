#pragma once

#include <array>

#include "cli/progress.hpp"
#include "cluster/coordinator.hpp"
#include "store/snapshots.hpp"
#include "store/writer.hpp"

namespace perfsweep::cli {

/// Puts what the ranks hand in into the result file and the snapshot file, and shows progress.
class FileKeeper : public cluster::Keeper {
 public:
  FileKeeper(store::ResultWriter& writer, store::SnapshotFile& snapshots, Target target,
             Progress progress);

  void save(const Results& results) override;
  void save(Snapshot snapshot) override;
  bool has_ended(std::uint64_t run) const override { return ended_[run]; }
  const Snapshot* snapshot_of(std::uint64_t run) const override;
  void tick(double cost_done) override;
  void warn(const std::string& message) override;

  /// Returns once everything is on the disk.
  void flush();
  /// How many runs have ended in this launch, in all or with one status.
  std::size_t ended() const {
    return ended(Status::done) + ended(Status::diverged) + ended(Status::failed);
  }
  std::size_t ended(Status status) const { return counts_.at(static_cast<std::size_t>(status)); }
  const std::string& first_failure() const { return first_failure_; }

 private:
  store::ResultWriter& writer_;
  store::SnapshotFile& snapshots_;
  std::int8_t kernel_;
  Progress progress_;
  std::vector<bool> ended_;
  std::array<std::size_t, 5> counts_{};
  std::string first_failure_;
  cluster::Every commit_time_{0.4};
  cluster::Every snapshot_time_{0.4};
  bool has_new_snapshots_ = false;
};

}  // namespace perfsweep::cli
