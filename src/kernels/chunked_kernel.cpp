#include "kernels/chunked_kernel.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/team.hpp"

namespace perfsweep::kernels {

void ChunkedKernel::advance(const Rows& rows, std::int64_t K, const Segment& segment,
                            std::span<const Lane> lanes, int threads) const {
  if (segment.gamma.empty() || lanes.empty()) return;
  const std::size_t batch = shape_.batch;
  const std::size_t count = batch == 0 ? rows.size() : batch;
  std::vector<PackedLane> packed;
  std::vector<Query> queries;
  packed.reserve(lanes.size());
  for (const Lane& lane : lanes) {
    const PackedLane& own = packed.emplace_back(packing_, lane);
    queries.push_back({own.theta.data(), (K == 1 ? own.theta : own.deployed).data(), lane.epsilon});
  }

  Team team({count, packing_.size(), segment.gamma.size() * lanes.size(), true, false}, grain_,
            threads, [&](std::size_t most_rows) { return make_sums(rows, most_rows); });
  // Neighbours that draw the same rows take their steps together.
  const auto take_steps = [&](int member, std::size_t first, std::size_t together) {
    const std::size_t own = member == 0 ? together : 0;
    Deployments deployments(K, segment);
    for (std::size_t n = 0; n < segment.gamma.size(); ++n, deployments.next()) {
      for (std::size_t i = first; i < first + own && deployments.needs_copy(); ++i) {
        std::ranges::copy(packed[i].theta, packed[i].deployed.begin());
      }
      team.sum(member, {&queries[first], together}, lanes[first].draws.subspan(n * batch, batch));
      for (std::size_t i = 0; i < own; ++i)
        step(packed[first + i], team.pull(i), count, segment.gamma[n]);
    }
  };
  team.run([&](int member) {
    for (std::size_t first = 0, end = 1; first < lanes.size(); first = end++) {
      const std::size_t limit = std::min(first + grain_.queries, lanes.size());
      while (end < limit && (batch == 0 || lanes[end].draws.data() == lanes[first].draws.data()))
        ++end;
      take_steps(member, first, end - first);
    }
  });
  for (std::size_t i = 0; i < lanes.size(); ++i) packed[i].unpack(packing_, lanes[i]);
}

void ChunkedKernel::evaluate(const Rows& rows, Measure what, std::span<Probe> probes,
                             int threads) const {
  if (rows.empty() || probes.empty()) {
    for (Probe& probe : probes) probe.sps = probe.risk = probe.accuracy = not_a_number;
    return;
  }
  const bool wants_sps = what == Measure::everything;
  const auto count = static_cast<double>(rows.size());
  const std::size_t size = packing_.size();
  std::vector<Query> queries(std::min(grain_.queries, probes.size()));
  AlignedDoubles models(queries.size() * size);

  Team team({rows.size(), size, probes.size(), wants_sps, true}, grain_, threads,
            [&](std::size_t most_rows) { return make_sums(rows, most_rows); });
  const auto conclude = [&](Probe& probe, std::size_t query) {
    const double* theta = queries[query].theta;
    const Totals totals = team.totals(query);
    probe.risk =
        totals.loss / count + shape_.l2 / 2 * std::inner_product(theta, theta + size, theta, 0.0);
    probe.accuracy = totals.correct / count;
    if (!wants_sps) return;
    probe.sps = 0;
    for (std::size_t j = 0; j < size; ++j) {
      const double gradient = shape_.l2 * theta[j] - team.pull(query)[j] / count;
      probe.sps += gradient * gradient;
    }
  };
  team.run([&](int member) {
    for (std::size_t first = 0; first < probes.size(); first += queries.size()) {
      const std::size_t together = std::min(queries.size(), probes.size() - first);
      const std::size_t own = member == 0 ? together : 0;
      for (std::size_t i = 0; i < own; ++i) {
        double* model = &models[i * size];
        packing_.pack(probes[first + i].theta, model);
        queries[i] = {model, model, probes[first + i].epsilon};
      }
      team.sum(member, {queries.data(), together}, {});
      for (std::size_t i = 0; i < own; ++i) conclude(probes[first + i], i);
    }
  });
}

void ChunkedKernel::draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
                         std::span<std::uint32_t> rows) const {
  draw_rows_on(shape_.target, seed, first, count, rows);
}

}  // namespace perfsweep::kernels
