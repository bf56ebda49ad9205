#pragma once

#include <map>
#include <optional>

#include "cluster/clock.hpp"
#include "cluster/pool.hpp"
#include "cluster/queue.hpp"
#include "cluster/world.hpp"

namespace perfsweep::cluster {

/// "Save this": where the coordinator puts what the ranks hand in.
class Keeper {
 public:
  virtual ~Keeper() = default;

  virtual void save(const Results& results) = 0;
  virtual void save(Snapshot snapshot) = 0;
  virtual bool has_ended(std::uint64_t run) const = 0;
  virtual const Snapshot* snapshot_of(std::uint64_t run) const = 0;
  /// Called many times a second, with the work done in this launch.
  virtual void tick(double cost_done) = 0;
  virtual void warn(const std::string& message) = 0;
};

struct Timing {
  /// On the clock of now().
  double deadline = infinity;
  double snapshot_every = 60;
  double worker_timeout = 60;
};

/// Rank 0. It hands out runs on demand, to its own threads too.
class Coordinator {
 public:
  /// Waits for every worker's hello.
  Coordinator(World& world, Hello own, Timing timing);

  const std::vector<Hello>& ranks() const { return hellos_; }
  /// Returns when the queue is done, or when all ranks have stopped on request.
  void run(Setup setup, RunQueue& queue, const Execute& execute, Keeper& keeper);
  /// Lets the workers go. Call it last: a launcher kills all ranks soon after the first one exits.
  /// If a rank is frozen, MPI cannot end in order, and the job is ended here with `exit_status`.
  void dismiss(int exit_status);

 private:
  struct Rank {
    int threads = 0;
    std::map<std::uint64_t, Assignment> tasks = {};
    std::vector<Task> unsent = {};
    double last_heard = 0;
    bool lost = false;
  };

  void hear(int rank, Report report, Keeper& keeper);
  void give_up_on_silent(double time, RunQueue& queue, Keeper& keeper);
  void assign(RunQueue& queue, const Keeper& keeper);
  void send_orders(bool to_all);
  /// How long the task that was sent ahead keeps a worker busy, at the least.
  double spare_seconds() const;
  bool any_busy() const;

  World& world_;
  Timing timing_;
  std::vector<Hello> hellos_;
  std::vector<Rank> ranks_;
  std::optional<Pool> pool_;
  AwakeClock awake_;
  std::uint64_t tasks_made_ = 0;
  std::uint64_t snapshot_round_ = 0;
  bool stopping_ = false;
  double cost_done_ = 0;
  /// On another rank.
  double last_task_ended_ = now();
  /// The seconds and the cost of recent tasks, whose ratio turns a cost into a time.
  double recent_seconds_ = 0;
  double recent_cost_ = 0;
};

}  // namespace perfsweep::cluster
