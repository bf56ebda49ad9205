#pragma once

#include <memory>
#include <utility>

#include "kernels/packing.hpp"
#include "kernels/row_sums.hpp"
#include "kernels/shapes.hpp"

namespace perfsweep::kernels {

/// What the SIMD kernels share: measures and steps for any batch and domain, from sums over rows.
/// A kernel overrides `advance` for the cases that it can do faster.
class ChunkedKernel : public Kernel {
 public:
  void advance(const Rows& rows, std::int64_t K, const Segment& segment,
               std::span<const Lane> lanes, int threads) const override;
  void evaluate(const Rows& rows, Measure what, std::span<Probe> probes,
                int threads) const override;
  void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
            std::span<std::uint32_t> rows) const override;

 protected:
  ChunkedKernel(Shape shape, Packing packing, const Grain& grain)
      : shape_(std::move(shape)), packing_(std::move(packing)), grain_(grain) {}

  const Packing& packing() const { return packing_; }
  /// Working memory for up to `count` rows at a time.
  virtual std::unique_ptr<RowSums> make_sums(const Rows& rows, std::size_t count) const = 0;
  /// `descend` of domain-inl.hpp, on the kernel's target.
  virtual void step(PackedLane& lane, double* pull, std::size_t count, double gamma) const = 0;

 private:
  Shape shape_;
  Packing packing_;
  Grain grain_;
};

}  // namespace perfsweep::kernels
