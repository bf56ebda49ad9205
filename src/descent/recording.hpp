#pragma once

#include <span>

#include "descent/run_state.hpp"
#include "descent/sampling.hpp"
#include "descent/schedule.hpp"

namespace perfsweep::descent {

/// What the runs with one variant, K and T have in common.
struct Course {
  Course(const Variant& variant, std::int64_t K, std::int64_t T);

  std::int64_t K;
  std::int64_t T;
  Schedule schedule;
  std::vector<std::int64_t> times;
  std::vector<double> weights;
};

/// Decides which variables a variant's runs have, and fills in their records.
class Recorder {
 public:
  explicit Recorder(const Variant& variant);

  const Layout& layout() const { return layout_; }

  /// Takes the measures at a checkpoint, and at those that repeat it. Marks runs that have
  /// diverged.
  void measure(std::span<RunState> runs, const Course& course, std::size_t checkpoint,
               const RowSource& source, int threads) const;
  /// Adds what is known only at the end of a run.
  void conclude(RunState& run, const Course& course, const RowSource& source, int threads,
                const Interruption& interruption) const;

 private:
  /// A variable's offset in the record.
  using Slot = std::size_t;
  static constexpr Slot absent = -1;

  Slot add(const std::string& name, Variable::Shape shape, const std::string& meaning);
  void add_traces();
  void add_summaries(const Vector& start);
  void record_constants(RunState& run, const Course& course, const Vector& start) const;
  void record_optimum(RunState& run, const Vector& start, const RowSource& source, int threads,
                      const Interruption& interruption) const;

  const Variant& variant_;
  Layout layout_;
  Slot sps_ = absent, risk_ = absent, accuracy_ = absent, test_accuracy_ = absent;
  Slot distance_ = absent, twin_distance_ = absent;
  Slot sps_mean_ = absent, gamma_ = absent, theta_ = absent, theta_average_ = absent;
  Slot excess_risk_ = absent, population_optimum_ = absent;
  /// Each of these starts a group of neighbouring variables.
  Slot own_risks_ = absent, own_measures_ = absent, data_facts_ = absent, constants_ = absent,
       optimum_ = absent;
  std::size_t own_measure_count_ = 0;
  std::vector<double> data_fact_values_;
};

}  // namespace perfsweep::descent
