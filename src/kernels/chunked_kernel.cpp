#include "kernels/chunked_kernel.hpp"

#include <hwy/aligned_allocator.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <new>
#include <numeric>

#include "kernels/denormals.hpp"
#include "kernels/spin_barrier.hpp"

namespace perfsweep {
namespace {

/// Bounds the memory for the chunks' sums, and with it the threads that one run can use.
constexpr std::size_t most_chunks = 64;
/// In rows × parameters: the work that repays the barriers of one sum, and starting the threads.
constexpr double work_for_barriers = 2e5;
constexpr double work_for_threads = 4e6;
/// The parameters that one thread adds up at a time.
constexpr std::size_t slice = 512;

void add_to(double* total, const double* part, std::size_t count) {
  for (std::size_t j = 0; j < count; ++j) total[j] += part[j];
}

}  // namespace

/// The threads of one call, which take `sums` sums over `count` rows each.
class ChunkedKernel::Team {
 public:
  Team(const ChunkedKernel& kernel, const Rows& rows, std::size_t count, std::size_t sums,
       int threads)
      : count_(count),
        size_(kernel.layout_.size()),
        chunk_(kernel.smallest_chunk_ * ((count - 1) / (kernel.smallest_chunk_ * most_chunks) + 1)),
        totals_((count - 1) / chunk_ + 1) {
    const double work = static_cast<double>(count) * static_cast<double>(size_);
    const bool repays = work >= work_for_barriers && work * sums >= work_for_threads;
    members_.resize(repays ? std::min<std::size_t>(std::max(threads, 1), totals_.size()) : 1);
    for (Member& member : members_) {
      member.sums = kernel.make_sums(rows, std::min(count, chunk_));
      member.numbers.resize(std::min(count, chunk_));
    }
    pulls_ = hwy::AllocateAligned<double>(size_ * (alone() ? 2 : totals_.size()));
    if (!pulls_) throw std::bad_alloc();
  }

  /// Runs `body(member)` on each thread.
  template <class Body>
  void run(const Body& body) {
    const auto flushed = [&](int member) {
      const FlushDenormals flush;
      body(member);
    };
    if (alone()) return flushed(0);
#pragma omp parallel num_threads(members_.size())
    flushed(omp_get_thread_num());
  }

  /// Every member calls this, and sees what member 0 wrote before. No draws means all rows.
  /// Until its next call, member 0 may then use pull() and totals(), and change the model.
  void sum(int member, const Query& query, std::span<const std::uint32_t> draws) {
    if (alone()) {
      for (std::size_t chunk = 0; chunk < totals_.size(); ++chunk) {
        sum_chunk(member, query, draws, chunk, chunk == 0 ? pull() : pull() + size_);
        if (chunk > 0 && query.wants_pull) add_to(pull(), pull() + size_, size_);
      }
      return;
    }
    meet();
    for (std::size_t chunk = 0; (chunk = next_++) < totals_.size();) {
      sum_chunk(member, query, draws, chunk, pull() + chunk * size_);
    }
    meet();
    if (!query.wants_pull) return;
    for (std::size_t j = 0; (j = slice * next_++) < size_;) {
      for (std::size_t chunk = 1; chunk < totals_.size(); ++chunk) {
        add_to(pull() + j, pull() + chunk * size_ + j, std::min(slice, size_ - j));
      }
    }
    meet();
  }

  double* pull() { return pulls_.get(); }
  Totals totals() const {
    Totals all;
    for (const Totals& part : totals_) all = {all.loss + part.loss, all.correct + part.correct};
    return all;
  }

 private:
  struct Member {
    std::unique_ptr<RowSums> sums;
    std::vector<std::uint32_t> numbers;
  };

  bool alone() const { return members_.size() == 1; }

  void meet() {
    barrier_.wait(omp_get_num_threads(), [this] { next_ = 0; });
  }

  void sum_chunk(int member, const Query& query, std::span<const std::uint32_t> draws,
                 std::size_t chunk, double* pull) {
    auto& [sums, numbers] = members_[member];
    const std::size_t first = chunk * chunk_;
    const std::size_t count = std::min(chunk_, count_ - first);
    if (draws.empty()) std::iota(numbers.begin(), numbers.end(), static_cast<std::uint32_t>(first));
    totals_[chunk] =
        sums->sum(query, {draws.empty() ? numbers.data() : &draws[first], count}, pull);
  }

  std::size_t count_, size_, chunk_;
  std::vector<Totals> totals_;
  std::vector<Member> members_;
  SpinBarrier barrier_;
  /// The next piece of work that no member has taken since they met.
  std::atomic<std::size_t> next_ = 0;
  /// Left uninitialised, so that the threads share the work of touching it first.
  hwy::AlignedFreeUniquePtr<double[]> pulls_;
};

void ChunkedKernel::advance(const Rows& rows, std::int64_t K, const Segment& segment,
                            std::span<const Lane> lanes, int threads) const {
  const std::size_t batch = shape_.batch;
  const std::size_t count = batch == 0 ? rows.size() : batch;
  std::vector<PackedLane> packed;
  packed.reserve(lanes.size());
  for (const Lane& lane : lanes) packed.emplace_back(layout_, lane);

  Team team(*this, rows, count, segment.gamma.size() * lanes.size(), threads);
  team.run([&](int member) {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      PackedLane& lane = packed[i];
      const Query query{lane.theta.data(), (K == 1 ? lane.theta : lane.deployed).data(),
                        lanes[i].epsilon, true, false};
      Deployments deployments(K, segment);
      for (std::size_t n = 0; n < segment.gamma.size(); ++n, deployments.next()) {
        if (member == 0 && deployments.needs_copy()) {
          std::ranges::copy(lane.theta, lane.deployed.begin());
        }
        team.sum(member, query, lanes[i].draws.subspan(n * batch, batch));
        if (member == 0) step(lane, team.pull(), count, segment.gamma[n]);
      }
    }
  });
  for (std::size_t i = 0; i < lanes.size(); ++i) packed[i].unpack(layout_, lanes[i]);
}

void ChunkedKernel::evaluate(const Rows& rows, Measure what, std::span<Probe> probes,
                             int threads) const {
  if (rows.empty()) {
    for (Probe& probe : probes) probe.sps = probe.risk = probe.accuracy = not_a_number;
    return;
  }
  const bool wants_sps = what == Measure::everything;
  const auto count = static_cast<double>(rows.size());
  AlignedDoubles theta(layout_.size());

  Team team(*this, rows, rows.size(), probes.size(), threads);
  team.run([&](int member) {
    const double* model = theta.data();
    for (Probe& probe : probes) {
      if (member == 0) layout_.pack(probe.theta, theta.data());
      team.sum(member, {model, model, probe.epsilon, wants_sps, true}, {});
      if (member != 0) continue;
      const Totals totals = team.totals();
      const double square = std::inner_product(theta.begin(), theta.end(), theta.begin(), 0.0);
      probe.risk = totals.loss / count + shape_.l2 / 2 * square;
      probe.accuracy = totals.correct / count;
      if (!wants_sps) continue;
      probe.sps = 0;
      for (std::size_t j = 0; j < theta.size(); ++j) {
        const double gradient = shape_.l2 * theta[j] - team.pull()[j] / count;
        probe.sps += gradient * gradient;
      }
    }
  });
}

void ChunkedKernel::draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
                         std::span<std::uint32_t> rows) const {
  draw_rows_on(shape_.target, seed, first, count, rows);
}

}  // namespace perfsweep
