#pragma once

#include <memory>
#include <utility>

#include "kernels/layout.hpp"
#include "kernels/shapes.hpp"

namespace perfsweep {

/// What to add up over rows, and for which model. The vectors are in the kernel's layout.
struct Query {
  const double* theta;
  const double* deployed;
  double epsilon;
  bool wants_pull;
  bool wants_totals;
};

/// One thread's working memory for sums over rows.
class RowSums {
 public:
  virtual ~RowSums() = default;
  /// Overwrites `pull`, if the query wants it, with minus the sum of the chosen rows' gradients,
  /// the regulariser left out.
  virtual Totals sum(const Query& query, std::span<const std::uint32_t> chosen, double* pull) = 0;
};

/// What the SIMD kernels share: measures and steps for any batch and domain, from sums over rows.
/// Rows are cut into chunks by their number alone, and the chunks' sums are added in order, so
/// threads change no bit. A kernel overrides `advance` for the cases that it can do faster.
class ChunkedKernel : public Kernel {
 public:
  void advance(const Rows& rows, std::int64_t K, const Segment& segment,
               std::span<const Lane> lanes, int threads) const override;
  void evaluate(const Rows& rows, Measure what, std::span<Probe> probes,
                int threads) const override;
  void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
            std::span<std::uint32_t> rows) const override;

 protected:
  ChunkedKernel(Shape shape, Layout layout, std::size_t smallest_chunk)
      : shape_(std::move(shape)), layout_(std::move(layout)), smallest_chunk_(smallest_chunk) {}

  const Layout& layout() const { return layout_; }
  /// Working memory for up to `count` rows at a time.
  virtual std::unique_ptr<RowSums> make_sums(const Rows& rows, std::size_t count) const = 0;
  /// `descend` of domain-inl.hpp, on the kernel's target.
  virtual void step(PackedLane& lane, double* pull, std::size_t count, double gamma) const = 0;

 private:
  class Team;

  Shape shape_;
  Layout layout_;
  std::size_t smallest_chunk_;
};

}  // namespace perfsweep
