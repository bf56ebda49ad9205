#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/classifiers.hpp"
#include "core/precision.hpp"
#include "core/target.hpp"
#include "kernels/kernel.hpp"
#include "perfsweep/domain.hpp"

namespace perfsweep::kernels {

/// What a SIMD kernel is made for, besides its problem.
struct StepSettings {
  Target target;
  Precision precision;
  Domain domain;
  /// 0 for the full batch.
  std::size_t batch;
};

/// A classifier's settings, with those of its steps.
template <class Classifier>
struct KernelSettings : Classifier, StepSettings {
  KernelSettings(const Classifier& classifier, const StepSettings& steps)
      : Classifier(classifier), StepSettings(steps), features(classifier.moving.size()) {
    // The mask is followed by zeros up to a whole vector.
    this->moving.resize((features + most_lanes - 1) / most_lanes * most_lanes);
  }

  /// Whether every step shifts its rows along the features' part of θ itself.
  bool responds_to_theta(std::int64_t K) const {
    return K == 1 && std::cmp_equal(std::ranges::count(this->moving, 1.0), features);
  }

  std::size_t features;
};

using LinearKernelSettings = KernelSettings<LinearSettings>;
using NetworkKernelSettings = KernelSettings<NetworkSettings>;

/// The sum of the loss over some rows, and how many of them are predicted correctly.
struct Totals {
  double loss = 0;
  double correct = 0;
};

std::unique_ptr<Kernel> make_linear_kernel(const LinearKernelSettings& settings);
std::unique_ptr<Kernel> make_network_kernel(const NetworkKernelSettings& settings);

/// perfsweep::draw_rows, on the target's vectors.
void draw_rows_on(Target target, std::uint64_t seed, std::uint64_t first, std::uint32_t count,
                  std::span<std::uint32_t> rows);

}  // namespace perfsweep::kernels
