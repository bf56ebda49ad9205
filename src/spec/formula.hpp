#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "perfsweep/settings.hpp"
#include "text/expression.hpp"

namespace perfsweep::spec {

/// The value of a key such as `step`: a number, or a formula in `epsilon`, `K`, `T` and the keys
/// that are numbers. Threads may share it.
class Formula {
 public:
  /// Throws BadSetting for a formula that cannot be read.
  Formula(Key key, const Value& value, const Settings& settings);

  bool uses(const std::string& name) const { return expression_ && expression_->uses(name); }
  /// Throws BadSetting where the value is not one that the key takes.
  double operator()(double epsilon, std::int64_t K, std::int64_t T) const;

 private:
  Key key_;
  Value value_;
  std::unique_ptr<text::Expression> expression_;
  /// ε, K, T, and then the keys.
  mutable std::vector<double> variables_;
  mutable std::mutex mutex_;
};

}  // namespace perfsweep::spec
