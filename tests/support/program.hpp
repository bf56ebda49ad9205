#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/record.hpp"
#include "support/scratch.hpp"

namespace perfsweep::testing {

using Words = std::vector<std::string>;
Words operator+(Words first, const Words& second);

struct Ending {
  /// The exit status, or 128 plus the signal.
  int status;
  std::string out, err;
};

/// A process of this test. If it is still running when the object goes, it is killed.
class Process {
 public:
  /// `environment` has NAME=VALUE words.
  explicit Process(const Words& command, const Words& environment = {});
  ~Process();

  pid_t id() const { return id_; }
  /// The process that mpirun started for a rank.
  pid_t rank(int number) const;
  std::string err() const { return bytes_of(streams_ / "err"); }
  /// Throws if it has not ended after two minutes.
  Ending wait();

 private:
  Scratch streams_;
  pid_t id_ = 0;
};

/// The built program with these arguments; on 0 ranks it goes without mpirun.
Words perfsweep_command(const Words& arguments, int ranks = 0);
Ending perfsweep(const Words& arguments, int ranks = 0, const Words& environment = {});

/// Throws if the condition does not come true within two minutes.
void wait_until(const std::function<bool()>& condition);

/// Each finished run's status and a hash of its bits, by the run's own settings. Two files with
/// different grids can be compared through it.
std::map<std::string, std::string> finished_runs(const std::string& file);
std::size_t count_status(const std::string& file, Status status);

}  // namespace perfsweep::testing
