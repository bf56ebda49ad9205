#pragma once

#include <memory>
#include <optional>
#include <string>

namespace perfsweep::cluster {

enum class Tag { hello, setup, orders, report, finish, goodbye };

struct Letter {
  int sender;
  Tag tag;
  std::string bytes;
};

/// The ranks of this job. No call waits for another rank, so a frozen one holds up nobody, and a
/// waiting one can sleep. Only the main thread may use it.
class World {
 public:
  World();
  /// Ends MPI, which waits for all ranks.
  ~World();

  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Several receivers may share the bytes.
  void send(int receiver, Tag tag, std::shared_ptr<const std::string> bytes);
  void send(int receiver, Tag tag, std::string bytes = {});
  /// The next whole letter, in each sender's order. It also moves sends along.
  std::optional<Letter> receive();
  /// How many sends are not complete.
  std::size_t sending() const;
  /// How long to sleep before `receive` is worth calling again, when no task has ended for so many
  /// seconds. Each look interrupts a computing thread, so they grow rarer during long tasks.
  /// `spare_seconds` is how long the work lasts that is in hand beyond the running tasks.
  double nap(double quiet_seconds = 0, double spare_seconds = 0) const;

  /// Ends all ranks at once with this exit status.
  [[noreturn]] void abort(int status) const;

 private:
  struct Mpi;
  std::unique_ptr<Mpi> mpi_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace perfsweep::cluster
