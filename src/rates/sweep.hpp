#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/experiment.hpp"
#include "core/record.hpp"
#include "rates/statistic.hpp"

namespace perfsweep::rates {

using perfsweep::to_text;

/// Runs by status. Those that nobody requested are not counted.
struct Counts {
  std::size_t done = 0, pending = 0, diverged = 0, failed = 0;

  std::size_t requested() const { return done + pending + diverged + failed; }
  std::size_t unfinished() const { return pending + failed; }
  Counts& operator+=(const Counts& other);
};

/// "30 done, 2 pending".
std::string to_text(const Counts& counts);
/// "1 cell", "2 cells".
std::string counted(std::size_t count, std::string_view noun);

/// Axes and their values.
using At = std::vector<std::pair<std::string, Value>>;

/// "epsilon = 0.1, K = 1".
std::string to_text(const At& at);

/// The runs of a sweep, wherever they are kept. A cell is the runs of all seeds at a place, and a
/// curve is the cells of all T; both are named by their first place.
class Sweep {
 public:
  virtual ~Sweep() = default;

  virtual const Experiment& experiment() const = 0;
  virtual const Layout& layout() const = 0;
  virtual const std::vector<Status>& status() const = 0;
  /// A whole variable for `count` runs from `first`.
  virtual std::vector<double> values(const Variable& variable, std::size_t first,
                                     std::size_t count) const = 0;
  virtual std::vector<std::int64_t> checkpoint_times(const Place& cell) const = 0;

  const Grid& grid() const { return experiment().grid; }
  const Settings& settings(std::size_t variant) const;
  /// The requested cells or curves, in the order of their runs.
  std::vector<Place> cells() const;
  std::vector<Place> curves() const;
  Counts counts() const;
  Counts counts(const Place& cell) const;
  At at(const Place& place, const std::vector<std::string>& without = {}) const;

  /// Throws BadInput unless `metric` is a scalar or a trace of this sweep.
  void check_metric(const std::string& metric) const;
  /// Each seed's scalar or last checkpoint, whatever its status; NaN if there is no such variable.
  std::span<const double> recorded(const std::string& name, const Place& cell) const;
  /// The mean over the done runs of one value for each seed. A diverged run leaves no mean.
  Statistic mean(std::span<const double> values, const Place& cell) const;
  /// Why no conclusion may be drawn from a metric in a variant; empty if one may.
  std::string objection(const std::string& metric, std::size_t variant) const;
  /// Whether the gradients are noisy and the step size does not fall with T.
  bool keeps_step_noise(std::size_t variant) const;

 protected:
  /// For every run, a scalar or a trace's last checkpoint.
  virtual std::vector<double> final_values(const Variable& variable) const = 0;

 private:
  mutable std::map<std::string, std::vector<double>> columns_;
  mutable std::map<std::size_t, Settings> settings_;
};

}  // namespace perfsweep::rates
