#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/cost.hpp"
#include "core/record.hpp"
#include "core/target.hpp"
#include "data/data_set.hpp"
#include "kernels/kernel.hpp"
#include "perfsweep/problem.hpp"

namespace perfsweep::descent {

enum class Sampling { shared, multiple_passes, single_pass };

/// One combination of the extra axes, made ready to run. Threads share it.
class Variant {
 public:
  /// `data_set` is empty for a problem without data. Throws BadSetting where keys contradict.
  Variant(Settings values, const ProblemKind& kind, std::shared_ptr<const data::DataSet> data_set,
          Target best_target);

  /// Throws BadSetting if these runs cannot be done.
  void check(double epsilon, std::int64_t K, std::int64_t T) const;
  Vector start(std::uint64_t seed) const;
  /// The rows that a seed's own are drawn from.
  const Rows& population() const {
    return data->population.empty() ? data->train : data->population;
  }
  bool has_own_rows() const { return sampling != Sampling::shared; }
  /// The minimum of the risk on `rows` as they respond to a deployment, if the problem knows it.
  std::optional<Optimum> optimum(const Rows& rows, const Deployment& deployed,
                                 const Interruption& interruption) const;
  RunCost cost() const;

  const Settings settings;
  const std::shared_ptr<const data::DataSet> data;
  const Sampling sampling;
  const std::unique_ptr<const Model> model;
  /// The model again, or null, according to its kind.
  const Classifier* const classifier;
  const Problem* const problem;
  const Eigen::Index parameters;
  const Domain domain;
  /// Infinite for exact gradients.
  const double batch;
  const bool twin;
  /// m: how many rows a run trains on.
  const std::size_t training_rows;
  Target target;
  std::unique_ptr<const kernels::Kernel> kernel;

 private:
  void check_start() const;
  void check_sampling() const;

  /// Without a shift, every run has the same optimum on the population.
  mutable std::mutex solving_;
  mutable std::optional<Optimum> population_optimum_;
};

}  // namespace perfsweep::descent
