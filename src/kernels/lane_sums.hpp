#pragma once

#include <cstddef>
#include <cstdint>

namespace perfsweep::kernels {

/// Working memory for means over rows with a run in each lane. It suits a short θ, which would not
/// fill a vector by itself. θ, the deployed model and the gradient lie as in an Array.
class LaneSums {
 public:
  struct Batch {
    /// Each run's row numbers, of which `count` are taken from `first` on.
    const std::uint32_t* const* rows;
    std::size_t first, count;
  };

  virtual ~LaneSums() = default;
  virtual std::size_t lanes() const = 0;
  /// The mean gradient or, where `gradient` is null, the mean loss. Both include the regulariser.
  virtual void mean(const double* theta, const double* deployed, const Batch& batch,
                    double* gradient, double* loss) = 0;
};

}  // namespace perfsweep::kernels
