#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/target.hpp"
#include "kernels/kernel.hpp"
#include "perfsweep/domain.hpp"

namespace perfsweep::kernels {

enum class Loss { sigmoid, logistic, hinge };

/// The settings that both SIMD kernels have.
struct Shape {
  Target target;
  Domain domain;
  /// 0 for the full batch.
  std::size_t batch;
  double l2;
  bool only_positive_move;
  std::size_t features;
  /// For each feature, 1 if it responds and 0 if not; then zeros, as in a row.
  AlignedDoubles moving;

  bool moves(double label) const { return !only_positive_move || label > 0; }
};

struct LinearShape : Shape {
  Loss loss;
  double c;
  bool intercept;

  /// Whether every step shifts its rows along the features' part of θ itself.
  bool responds_to_theta(std::int64_t K) const {
    return K == 1 && std::cmp_equal(std::ranges::count(moving, 1.0), features);
  }
};

struct NetworkShape : Shape {
  /// The inputs, each hidden layer, and the one output.
  std::vector<std::size_t> widths;
  std::int64_t response_steps;
};

/// The sum of the loss over some rows, and how many of them are predicted correctly.
struct Totals {
  double loss = 0;
  double correct = 0;
};

std::unique_ptr<Kernel> make_linear_kernel(const LinearShape& shape);
std::unique_ptr<Kernel> make_network_kernel(const NetworkShape& shape);

/// perfsweep::draw_rows, on the target's vectors.
void draw_rows_on(Target target, std::uint64_t seed, std::uint64_t first, std::uint32_t count,
                  std::span<std::uint32_t> rows);

}  // namespace perfsweep::kernels
