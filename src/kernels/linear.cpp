#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/linear.cpp"
#include <hwy/foreach_target.h>

#include "kernels/chunked_kernel.hpp"
#include "kernels/denormals.hpp"
#include "kernels/linear_lone-inl.hpp"
#include "kernels/linear_narrow-inl.hpp"
#include "kernels/linear_sums-inl.hpp"
#include "kernels/linear_wide-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// The settings alone choose the order of every sum.
class LinearKernel final : public ChunkedKernel {
 public:
  explicit LinearKernel(const LinearShape& shape)
      : ChunkedKernel(shape, packing_of(shape), grain_of(shape)), shape_(shape) {}

  std::size_t width() const override { return narrow() && shape_.batch == 1 ? 8 * N : 4 * N; }

  void advance(const Rows& rows, std::int64_t K, const Segment& segment,
               std::span<const Lane> lanes, int threads) const override {
    const FlushDenormals flush;
    if (narrow() && lanes.size() == 1)
      return LoneRun(shape_, packing(), rows, lanes[0]).advance(K, segment);
    if (narrow()) return NarrowBundle(shape_, rows, lanes).advance(K, segment);
    if (shape_.batch != 1) return ChunkedKernel::advance(rows, K, segment, lanes, threads);
    for (std::size_t first = 0; first < lanes.size(); first += N) {
      WideBundle(shape_, packing(), rows, lanes.subspan(first, std::min(N, lanes.size() - first)))
          .advance(K, segment);
    }
  }

 private:
  static Packing packing_of(const LinearShape& shape) {
    Packing packing;
    packing.append(shape.features, padded(shape.features));
    if (shape.intercept) packing.append(1, N);
    return packing;
  }

  /// Very long models come one at a time, since each chunk of each query keeps a pull.
  static Grain grain_of(const LinearShape& shape) {
    return {.chunk = 1024, .block = 0, .queries = shape.features <= 4096 ? N : 1};
  }

  /// Beyond these sizes, a run alone in its vector would be slower than scalar code.
  bool narrow() const {
    return !shape_.domain.constrained() && shape_.features <= 16 && shape_.batch >= 1 &&
           shape_.batch <= largest_narrow_batch;
  }

  std::unique_ptr<RowSums> make_sums(const Rows& rows, std::size_t /*count*/) const override {
    return std::make_unique<LinearSums>(shape_, rows, packing().size());
  }

  void step(PackedLane& lane, double* pull, std::size_t count, double gamma) const override {
    descend(shape_, packing(), lane, pull, count, gamma);
  }

  LinearShape shape_;
};

std::unique_ptr<Kernel> make_linear(const LinearShape& shape) {
  return std::make_unique<LinearKernel>(shape);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
std::unique_ptr<perfsweep::kernels::Kernel> perfsweep::kernels::make_linear_kernel(
    const LinearShape& shape) {
  return PERFSWEEP_FOR_TARGET(shape.target, make_linear)(shape);
}
#endif
