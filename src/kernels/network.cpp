#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/network.cpp"
#include <hwy/foreach_target.h>

#include <optional>

#include "kernels/chunked_kernel.hpp"
#include "kernels/denormals.hpp"
#include "kernels/domain-inl.hpp"
#include "kernels/network_block-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// The rows that go through the layers together: a layer's input then stays in the first cache.
constexpr std::size_t block_rows = 32;

class NetworkSums final : public RowSums {
 public:
  NetworkSums(const NetworkShape& shape, const Rows& rows, std::size_t count)
      : shape_(shape),
        rows_(rows),
        block_(shape, rows, std::min(count, block_rows)),
        sorted_(count) {}

  /// A block in which no row moves skips half of the work, so the movers come first.
  std::span<const std::uint32_t> arrange(std::span<const std::uint32_t> chunk) override {
    if (!shape_.only_positive_move) return chunk;
    std::size_t front = 0;
    std::size_t back = chunk.size();
    for (const std::uint32_t row : chunk)
      sorted_[shape_.moves(rows_.y(row)) ? front++ : --back] = row;
    return {sorted_.data(), chunk.size()};
  }

  /// The kernel's grain asks for one query at a time.
  void sum(std::span<const Query> queries, std::span<const std::uint32_t> chosen,
           Sums sums) override {
    const Query& query = queries.front();

    Tally tally;
    for (std::size_t first = 0; first < chosen.size(); first += block_rows) {
      const std::size_t count = std::min(block_rows, chosen.size() - first);
      block_.respond(chosen.subspan(first), count, query.deployed, query.epsilon);
      block_.forward(query.theta, 0, count);
      if (sums.totals != nullptr) block_.add_to(tally);
      if (sums.pulls == nullptr) continue;
      block_.pull(query.theta, 1, first == 0 ? std::nullopt : std::optional(1.0), sums.pulls);
    }
    if (sums.totals != nullptr) *sums.totals = tally.totals();
  }

 private:
  const NetworkShape& shape_;
  const Rows& rows_;
  NetworkBlock block_;
  std::vector<std::uint32_t> sorted_;
};

class NetworkKernel final : public ChunkedKernel {
 public:
  explicit NetworkKernel(const NetworkShape& shape)
      : ChunkedKernel(shape, packing_of(shape),
                      {.chunk = 8 * block_rows, .block = block_rows, .queries = 1}),
        shape_(shape) {}

  /// One run fills the vectors by itself.
  std::size_t width() const override { return 1; }

  void advance(const Rows& rows, std::int64_t K, const Segment& segment,
               std::span<const Lane> lanes, int threads) const override {
    if (shape_.domain.constrained() || shape_.batch == 0 || shape_.batch > block_rows) {
      return ChunkedKernel::advance(rows, K, segment, lanes, threads);
    }
    const FlushDenormals flush;
    for (const Lane& lane : lanes) advance_in_place(rows, K, segment, lane);
  }

 private:
  static Packing packing_of(const NetworkShape& shape) {
    Packing packing;
    for (std::size_t l = 0; l + 1 < shape.widths.size(); ++l) {
      for (std::size_t input = 0; input <= shape.widths[l]; ++input) {
        packing.append(shape.widths[l + 1], padded(shape.widths[l + 1]));
      }
    }
    return packing;
  }

  /// For a batch that fits in one block. The update is part of the product that gives the
  /// gradient, and the batches of one deployment respond together, as many as fit.
  void advance_in_place(const Rows& rows, std::int64_t K, const Segment& segment,
                        const Lane& lane) const {
    const std::size_t batch = shape_.batch;
    const std::size_t most_steps = std::min<std::size_t>(K, block_rows / batch);
    NetworkBlock block(shape_, rows, most_steps * batch);
    // A row that has responded among others takes its step faster in a block of its own.
    std::optional<NetworkBlock> own;
    if (batch == 1 && most_steps > 1) own.emplace(shape_, rows, 1);
    NetworkBlock& stepping = own ? *own : block;
    PackedLane packed(packing(), lane);
    double* theta = packed.theta.data();
    Deployments deployments(K, segment);
    for (std::size_t n = 0; n < segment.gamma.size();) {
      if (deployments.needs_copy()) packed.deployed = packed.theta;
      const std::size_t steps = std::min(most_steps, deployments.steps_left());
      block.respond(lane.draws.subspan(n * batch), steps * batch,
                    deployments.now() ? theta : packed.deployed.data(), lane.epsilon);
      for (std::size_t k = 0; k < steps; ++k, ++n, deployments.next()) {
        const double gamma = segment.gamma[n];
        if (own) own->take(block, k);
        stepping.forward(theta, own ? 0 : k * batch, batch);
        stepping.pull(theta, gamma / static_cast<double>(batch), 1 - gamma * shape_.l2, theta);
      }
    }
    packed.unpack(packing(), lane);
  }

  std::unique_ptr<RowSums> make_sums(const Rows& rows, std::size_t count) const override {
    return std::make_unique<NetworkSums>(shape_, rows, count);
  }

  void step(PackedLane& lane, double* pull, std::size_t count, double gamma) const override {
    descend(shape_, packing(), lane, pull, count, gamma);
  }

  NetworkShape shape_;
};

std::unique_ptr<Kernel> make_network(const NetworkShape& shape) {
  return std::make_unique<NetworkKernel>(shape);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
std::unique_ptr<perfsweep::kernels::Kernel> perfsweep::kernels::make_network_kernel(
    const NetworkShape& shape) {
  return PERFSWEEP_FOR_TARGET(shape.target, make_network)(shape);
}
#endif
