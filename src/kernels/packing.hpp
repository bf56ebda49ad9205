#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/kernel.hpp"

namespace perfsweep::kernels {

/// Where a SIMD kernel keeps θ: in pieces that each start a vector and are followed by zeros.
class Packing {
 public:
  struct Piece {
    /// Where it starts in the plain θ and in the packed one, and its parameters.
    std::size_t plain, packed, count;
    bool regularised;
  };

  void append(std::size_t count, std::size_t padded_count, bool regularised = true) {
    pieces_.push_back({parameters_, used_.size(), count, regularised});
    parameters_ += count;
    used_.insert(used_.end(), count, 1.0);
    used_.insert(used_.end(), padded_count - count, 0.0);
  }

  std::size_t parameters() const { return parameters_; }
  /// The length of a packed θ.
  std::size_t size() const { return used_.size(); }
  /// 1 at each parameter and 0 in the padding.
  const double* used() const { return used_.data(); }
  std::span<const Piece> pieces() const { return pieces_; }

  /// Both do nothing for an empty `plain`. Packing leaves the padding as it is.
  void pack(std::span<const double> plain, double* packed) const {
    if (plain.empty()) return;
    for (const Piece& piece : pieces_)
      std::copy_n(&plain[piece.plain], piece.count, packed + piece.packed);
  }
  void unpack(const AlignedDoubles& packed, std::span<double> plain) const {
    if (plain.empty()) return;
    for (const Piece& piece : pieces_)
      std::copy_n(&packed[piece.packed], piece.count, &plain[piece.plain]);
  }

 private:
  std::vector<Piece> pieces_;
  std::size_t parameters_ = 0;
  AlignedDoubles used_;
};

/// A run's vectors, packed.
struct PackedRun {
  PackedRun(const Packing& packing, const SgdRun& run)
      : theta(packing.size()),
        deployed(packing.size()),
        theta_sum(run.theta_sum.empty() ? 0 : packing.size()) {
    packing.pack(run.theta, theta.data());
    packing.pack(run.deployed, deployed.data());
    packing.pack(run.theta_sum, theta_sum.data());
  }
  void unpack(const Packing& packing, const SgdRun& run) const {
    packing.unpack(theta, run.theta);
    packing.unpack(deployed, run.deployed);
    packing.unpack(theta_sum, run.theta_sum);
  }

  AlignedDoubles theta, deployed, theta_sum;
};

}  // namespace perfsweep::kernels
