#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/record.hpp"

namespace perfsweep::descent {

/// A run between two steps. `numbers` and the step count are all that it needs to go on.
struct RunState {
  /// The vectors of `numbers`, after the largest norm. The twin's come second.
  enum Part { theta, deployed, theta_sum, twin_theta, twin_deployed, twin_theta_sum };

  std::uint64_t run;
  std::uint64_t seed;
  double epsilon;
  std::size_t parameters;
  std::size_t record_size;
  Status status = Status::pending;
  /// The record so far, the largest ‖θ‖ at a checkpoint, and then each Part.
  std::vector<double> numbers = {};

  std::size_t size(bool has_twin) const {
    return record_size + 1 + (has_twin ? 6 : 3) * parameters;
  }
  double* record() { return numbers.data(); }
  double& largest_norm() { return numbers[record_size]; }
  std::span<double> operator[](Part part) {
    return {&numbers[record_size + 1 + part * parameters], parameters};
  }
};

}  // namespace perfsweep::descent
