#pragma once

#include <cstdint>
#include <span>

namespace perfsweep::descent {

class Variant;

/// The step sizes of a run. They do not depend on ε or the seed, so comparisons stay paired.
class Schedule {
 public:
  /// Throws BadSetting where `optimal` has no bound to minimise.
  Schedule(const Variant& variant, std::int64_t K, std::int64_t T);

  /// γ for the steps that follow `steps_done`.
  void fill(std::int64_t steps_done, std::span<double> gamma) const;
  /// The first step size, which is the largest.
  double first() const;

 private:
  enum class Decay { none, inverse, inverse_sqrt };

  Decay decay_ = Decay::none;
  double scale_;
  double offset_;
};

}  // namespace perfsweep::descent
