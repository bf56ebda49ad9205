#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/kernel.hpp"

namespace perfsweep::kernels {

/// Where a kernel keeps θ: in pieces that each start a vector and are followed by zeros.
class Packing {
 public:
  void append(std::size_t count, std::size_t padded_count) {
    for (std::size_t i = 0; i < count; ++i) places_.push_back(used_.size() + i);
    used_.insert(used_.end(), count, 1.0);
    used_.insert(used_.end(), padded_count - count, 0.0);
  }

  std::size_t size() const { return used_.size(); }
  /// 1 at each parameter and 0 in the padding.
  const double* used() const { return used_.data(); }

  /// Leaves the padding as it is.
  void pack(std::span<const double> plain, double* packed) const {
    for (std::size_t i = 0; i < plain.size(); ++i) packed[places_[i]] = plain[i];
  }
  void unpack(const AlignedDoubles& packed, std::span<double> plain) const {
    for (std::size_t i = 0; i < plain.size(); ++i) plain[i] = packed[places_[i]];
  }

 private:
  std::vector<std::size_t> places_;
  AlignedDoubles used_;
};

/// A lane's vectors in a kernel's layout.
struct PackedLane {
  PackedLane(const Packing& packing, const Lane& lane)
      : theta(packing.size()),
        deployed(packing.size()),
        theta_sum(lane.theta_sum.empty() ? 0 : packing.size()) {
    packing.pack(lane.theta, theta.data());
    packing.pack(lane.deployed, deployed.data());
    packing.pack(lane.theta_sum, theta_sum.data());
  }
  void unpack(const Packing& packing, const Lane& lane) const {
    packing.unpack(theta, lane.theta);
    packing.unpack(deployed, lane.deployed);
    packing.unpack(theta_sum, lane.theta_sum);
  }

  AlignedDoubles theta, deployed, theta_sum;
};

/// Follows the deployments through a segment, without a division at each step.
class Deployments {
 public:
  Deployments(std::int64_t K, const Segment& segment)
      : K_(K), phase_(segment.first_step % K), left_(segment.gamma.size()) {}

  /// Whether θ is deployed before this step.
  bool now() const { return phase_ == 0; }
  /// Whether θ is deployed now and must be copied: a greedy step can respond to θ itself, so that
  /// only the segment's last one leaves a copy.
  bool needs_copy() const { return now() && (K_ > 1 || left_ == 1); }
  /// The steps of this segment, this one included, that respond to the current deployment.
  std::size_t steps_left() const { return std::min(static_cast<std::size_t>(K_ - phase_), left_); }
  void next() {
    if (++phase_ == K_) phase_ = 0;
    --left_;
  }

 private:
  std::int64_t K_;
  std::int64_t phase_;
  std::size_t left_;
};

}  // namespace perfsweep::kernels
