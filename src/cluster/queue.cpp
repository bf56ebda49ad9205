#include "cluster/queue.hpp"

#include <algorithm>
#include <cmath>

namespace perfsweep::cluster {
namespace {

// Bounds a report, and with it the coordinator's memory, to 2 MB of records or one bundle.
constexpr std::size_t most_doubles = 1 << 18;

std::size_t divided_up(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

}  // namespace

RunQueue::RunQueue(const Grid& grid, std::vector<bool> to_do, std::vector<RunCost> costs,
                   std::size_t record_size, int threads)
    : grid_(grid),
      to_do_(std::move(to_do)),
      costs_(std::move(costs)),
      most_runs_(most_doubles / record_size),
      threads_(threads) {
  std::vector<bool> listed(grid.variants() * grid.K.size() * grid.T.size());
  for (std::size_t run = 0; run < to_do_.size(); ++run) {
    if (!to_do_[run]) continue;
    const Place at = grid.place_of(run);
    const double cost = costs_[at.variant].of_run(grid.K[at.K], grid.T[at.T]);
    remaining_cost_ += cost;
    const std::size_t cell = (at.variant * grid.K.size() + at.K) * grid.T.size() + at.T;
    if (listed[cell]) continue;
    listed[cell] = true;
    cells_.push_back({static_cast<std::uint32_t>(at.variant), static_cast<std::uint32_t>(at.K),
                      static_cast<std::uint32_t>(at.T), cost});
  }
  // Runs that are short beside the making of their data set stay with the rest of their variant, so
  // that a rank need not make it again and again.
  std::ranges::stable_sort(cells_, std::greater(), [this](const Cell& cell) {
    const double short_cost = 10 * costs_[cell.variant].preparation;
    return std::tuple(std::max(cell.run_cost, short_cost),
                      cell.run_cost < short_cost ? cell.variant : 0, cell.run_cost);
  });
  open_next_cell();
}

double RunQueue::cost_of(std::uint64_t run) const {
  const Place at = grid_.place_of(run);
  return costs_[at.variant].of_run(grid_.K[at.K], grid_.T[at.T]);
}

void RunQueue::open_next_cell() {
  if (cell_ == cells_.size()) return;
  const Cell& cell = cells_[cell_++];
  // The ε of one seed share their draws, so a bundle's worth of them come together. Seeds come
  // next, since they are neighbours in the file and take one write.
  const std::size_t width = costs_[cell.variant].width;
  const std::size_t together = costs_[cell.variant].epsilons_apart ? 1 : width;
  for (std::size_t first = 0; first < grid_.epsilon.size(); first += together) {
    const std::size_t end = std::min(first + together, grid_.epsilon.size());
    for (std::size_t seed = 0; seed < grid_.seeds.size(); ++seed) {
      for (std::size_t epsilon = first; epsilon < end; ++epsilon) {
        const std::size_t run = grid_.run_at({cell.variant, epsilon, cell.K, cell.T, seed});
        if (to_do_[run]) waiting_.push_back(run);
      }
    }
  }
  // Full bundles are the cheapest. But where they would give a thread more than its share of all
  // that is left, the cell's runs are spread over as many bundles for each thread.
  const double share = std::max(std::ceil(cost_per_thread() / cell.run_cost - 1e-6), 1.0);
  const std::size_t rounds = divided_up(waiting_.size(), width * threads_);
  widest_bundle_ = static_cast<std::size_t>(std::min(share, static_cast<double>(width)));
  const bool spreads = widest_bundle_ == width && share < static_cast<double>(rounds * width);
  even_bundles_ = spreads ? rounds * threads_ : 0;
}

std::size_t RunQueue::next_bundle_size() const {
  if (even_bundles_ == 0) return std::min(widest_bundle_, waiting_.size());
  // A quarter of a full bundle is one or two vectors of runs, and a vector costs the same half
  // empty.
  const std::size_t grain = divided_up(widest_bundle_, 4);
  return std::min({widest_bundle_, waiting_.size(),
                   divided_up(waiting_.size(), even_bundles_ * grain) * grain});
}

double RunQueue::next_cost() const {
  if (!returned_.empty()) return returned_.front().cost;
  if (waiting_.empty()) return 0;
  return static_cast<double>(next_bundle_size()) * cells_[cell_ - 1].run_cost;
}

Assignment RunQueue::take(double wanted_cost) {
  Assignment taken;
  if (!returned_.empty()) {
    taken = std::move(returned_.front());
    returned_.pop_front();
    remaining_cost_ -= taken.cost;
    return taken;
  }
  // Assignments shrink toward the end, so that all threads finish together.
  wanted_cost = std::min(wanted_cost, cost_per_thread() / 2);
  while (!waiting_.empty() && (taken.runs.empty() || (taken.cost + next_cost() <= wanted_cost &&
                                                      taken.runs.size() < most_runs_))) {
    const double cost = next_cost();
    const auto end = waiting_.begin() + next_bundle_size();
    if (even_bundles_ > 0) --even_bundles_;
    taken.runs.insert(taken.runs.end(), waiting_.begin(), end);
    waiting_.erase(waiting_.begin(), end);
    taken.cost += cost;
    remaining_cost_ -= cost;
    if (waiting_.empty()) open_next_cell();
  }
  return taken;
}

void RunQueue::put_back(std::vector<std::uint64_t> runs) {
  if (runs.empty()) return;
  double cost = 0;
  for (const std::uint64_t run : runs) cost += cost_of(run);
  remaining_cost_ += cost;
  returned_.push_back({std::move(runs), cost});
}

}  // namespace perfsweep::cluster
