#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>

#include "core/cost.hpp"
#include "core/target.hpp"
#include "core/task.hpp"
#include "spec/spec.hpp"

namespace perfsweep::descent {

class Variant;

/// What is known of a spec's runs before any is done.
struct Survey {
  /// Holds the record of every wanted run.
  Layout layout;
  /// For each variant of the spec; zero where no run is wanted.
  std::vector<RunCost> costs;
  bool uses_simd = false;
  /// What was read from the data file, for the user.
  std::vector<std::string> notes;
};

/// Does an experiment's runs. Any number of threads may use one engine.
class Engine {
 public:
  Engine(Experiment experiment, spec::Inputs inputs, Target target);

  /// Checks every wanted run of the spec that the engine was made from. Throws BadInput.
  Survey survey(const spec::Spec& spec);
  /// Does the task's runs until they end or a stop is requested. `layout` is that of the results.
  void execute(const Task& task, const Layout& layout, Supervisor& supervisor);
  std::shared_ptr<const Variant> variant(std::size_t index);
  Layout layout_of(std::size_t variant);

 private:
  struct Prepared;
  struct Bundle;

  std::shared_ptr<const Prepared> prepare(std::size_t variant);
  std::size_t kept_bytes() const;
  static void run_bundle(const Bundle& bundle, Supervisor& supervisor);

  const Experiment experiment_;
  const spec::Inputs inputs_;
  const Target target_;
  std::mutex mutex_;
  /// The variants used last, oldest first. Each may hold a data set, which bounds how many are
  /// kept.
  std::deque<std::shared_ptr<const Prepared>> recent_;
};

}  // namespace perfsweep::descent
