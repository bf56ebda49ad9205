// `linear` on many rows, for one model at a time or with a model in each lane.
#if defined(PERFSWEEP_KERNELS_LINEAR_SUMS) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_SUMS
#undef PERFSWEEP_KERNELS_LINEAR_SUMS
#else
#define PERFSWEEP_KERNELS_LINEAR_SUMS
#endif

#include <algorithm>

#include "kernels/linear_block-inl.hpp"
#include "kernels/math-inl.hpp"
#include "kernels/row_sums.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// With the shift s = ε · moving ⊙ deployed, a row that moves has the score ⟨x, θ⟩ − ⟨s, θ⟩, and
/// Σ w (x − s) = Σ w x − (Σ w) s. So no shifted row is ever formed.
class LinearSums final : public RowSums {
 public:
  LinearSums(const LinearKernelSettings& settings, const Rows& rows, std::size_t gradient_size)
      : settings_(settings),
        rows_(rows),
        size_(padded(settings.features)),
        gradient_size_(gradient_size) {}

  void sum(std::span<const PackedQuery> queries, std::span<const std::uint32_t> chosen,
           Sums sums) override {
    // In units of one feature's work: a model by itself pays about 16 more for each vector of rows,
    // to look them up and to add across lanes.
    if (N > 1 && queries.size() * (settings_.features + 24) > N * (settings_.features + 8)) {
      return sum_many(queries, chosen, sums);
    }
    if (chosen.size() <= RowBlock::capacity) block_.find(rows_, chosen);  // once for all queries
    for (std::size_t i = 0; i < queries.size(); ++i) sum_one(queries[i], chosen, nth(sums, i));
  }

 private:
  /// The sums over rows other than Σ w x. They are kept apart by the row's number modulo N.
  struct Running {
    HWY_INLINE Running() : weight_of_all(zero()), weight_of_movers(zero()) {}

    Tally tally;
    Vec weight_of_all, weight_of_movers;
  };

  Sums nth(Sums sums, std::size_t query) const {
    return {sums.negative_gradients == nullptr ? nullptr
                                               : sums.negative_gradients + query * gradient_size_,
            sums.totals == nullptr ? nullptr : sums.totals + query};
  }

  HWY_INLINE auto moves(Vec y) const { return y >= all(settings_.lowest_moving_label()); }

  HWY_INLINE Vec shift(const PackedQuery& query, std::size_t j) const {
    return all(query.epsilon) * load(&settings_.moving[j]) * load(query.deployed + j);
  }

  /// ⟨s, θ⟩.
  HWY_INLINE double along_shift(const PackedQuery& query) const {
    Vec sum = zero();
    for (std::size_t j = 0; j < size_; j += N)
      sum = hn::MulAdd(shift(query, j), load(query.theta + j), sum);
    return sum_of(sum);
  }

  double intercept(const PackedQuery& query) const {
    return settings_.intercept ? query.theta[size_] : 0;
  }

  /// The coordinates are in the lanes for the products, and the rows for the loss.
  HWY_NOINLINE void sum_one(const PackedQuery& query, std::span<const std::uint32_t> chosen,
                            Sums sums) {
    const Vec constant = all(intercept(query));
    const Vec along = all(along_shift(query));
    if (sums.negative_gradients != nullptr) std::fill_n(sums.negative_gradients, size_, 0.0);
    Running running;
    for (std::size_t first = 0; first < chosen.size(); first += RowBlock::capacity) {
      if (chosen.size() > RowBlock::capacity) block_.find(rows_, chosen.subspan(first));
      const std::size_t count = block_.count;
      for (std::size_t i = 0; i < count; i += N) {
        store(products_with_one(&block_.x[i], query.theta, size_), &scores_[i]);
      }
      for (std::size_t i = 0; i < count; i += N) {
        const Vec y = load(&block_.y[i]);
        keep_score(i, y, load(&scores_[i]) + (constant - hn::IfThenElseZero(moves(y), along)));
      }
      weigh(block_.y, count / N, sums);
      for (std::size_t i = 0; i < count; i += N) {
        add_to(running, i, load(&block_.y[i]), sums);
        if (sums.negative_gradients != nullptr)
          add_rows<false>(&block_.x[i], &w_[i], sums.negative_gradients, size_);
      }
    }
    conclude(query, running, sums);
  }

  /// The operations of `sum_one`, with a model in each lane. An empty lane repeats the last model.
  HWY_NOINLINE void sum_many(std::span<const PackedQuery> queries,
                             std::span<const std::uint32_t> chosen, Sums sums) {
    const double* models[N];
    double constant[N];
    double along[N];
    for (std::size_t lane = 0; lane < N; ++lane) {
      const PackedQuery& query = queries[std::min(lane, queries.size() - 1)];
      models[lane] = query.theta;
      constant[lane] = intercept(query);
      along[lane] = lane < queries.size() ? along_shift(query) : 0;
    }
    thetas_.resize(size_ * N);
    negative_gradients_.assign(size_ * N, 0);
    for (std::size_t j = 0; j < size_; j += N) copy_transposed(models, j, &thetas_[j * N], N);

    Running running[N];
    for (std::size_t first = 0; first < chosen.size(); first += RowBlock::capacity) {
      block_.find(rows_, chosen.subspan(first));
      const std::size_t count = block_.count;
      score_many(load(constant), load(along));
      weigh(labels_, count, sums);
      for (std::size_t i = 0; i < N; ++i) {
        Running kept = running[i];  // in registers
        for (std::size_t at = i * N; at < count * N; at += N * N)
          add_to(kept, at, load(&labels_[at]), sums);
        running[i] = kept;
      }
      for (std::size_t i = 0; sums.negative_gradients != nullptr && i < count; i += N) {
        add_rows<true>(&block_.x[i], &w_[i * N], negative_gradients_.data(), settings_.features);
      }
    }

    Running of_model[N];
    exchange_lanes(running, of_model, [](auto& r) { return &r.tally.loss; });
    exchange_lanes(running, of_model, [](auto& r) { return &r.tally.correct; });
    exchange_lanes(running, of_model, [](auto& r) { return &r.weight_of_all; });
    exchange_lanes(running, of_model, [](auto& r) { return &r.weight_of_movers; });
    for (std::size_t lane = 0; lane < queries.size(); ++lane) {
      const Sums own = nth(sums, lane);
      for (std::size_t j = 0; own.negative_gradients != nullptr && j < size_; ++j)
        own.negative_gradients[j] = negative_gradients_[j * N + lane];
      conclude(queries[lane], of_model[lane], own);
    }
  }

  template <class Part>
  HWY_INLINE static void exchange_lanes(const Running* from, Running* to, const Part& part) {
    Vec v[N];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) v[i] = *part(from[i]);
    transpose(v);
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) *part(to[i]) = v[i];
  }

  HWY_NOINLINE void score_many(Vec constant, Vec along) {
    constexpr std::size_t together = std::min<std::size_t>(N, 4);
    const double* thetas = thetas_.data();
    const std::size_t features = settings_.features;
    const Vec of_mover = constant - along;
    for (std::size_t first = 0; first < block_.count; first += together) {
      const double* x[together];
      Vec products[together];
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < together; ++i) x[i] = block_.x[first + i];
      products_with_many(x, thetas, features, products);
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < together; ++i) {
        const Vec y = all(block_.y[first + i]);
        store(y, &labels_[(first + i) * N]);
        keep_score((first + i) * N, y, products[i] + hn::IfThenElse(moves(y), of_mover, constant));
      }
    }
  }

  HWY_INLINE void keep_score(std::size_t at, Vec y, Vec score) {
    store(score, &scores_[at]);
    store(all(settings_.c) * y * score, &w_[at]);
  }

  HWY_INLINE void weigh(const double* labels, std::size_t vectors, Sums sums) {
    descent_slopes_of_many(settings_.loss, w_, labels, vectors,
                           sums.totals == nullptr ? nullptr : losses_);
  }

  HWY_INLINE void add_to(Running& running, std::size_t at, Vec y, Sums sums) const {
    if (sums.totals != nullptr) running.tally.add(load(&losses_[at]), load(&scores_[at]), y);
    const Vec weight = load(&w_[at]);
    running.weight_of_all = running.weight_of_all + weight;
    running.weight_of_movers = running.weight_of_movers + hn::IfThenElseZero(moves(y), weight);
  }

  /// Completes a negative gradient that holds Σ w x.
  HWY_INLINE void conclude(const PackedQuery& query, const Running& running, Sums sums) const {
    if (sums.totals != nullptr) *sums.totals = running.tally.totals();
    if (sums.negative_gradients == nullptr) return;
    const Vec c = all(settings_.c);
    const Vec weight_of_movers = hn::SumOfLanes(tag, running.weight_of_movers);
    for (std::size_t j = 0; j < size_; j += N) {
      store(c * hn::NegMulAdd(weight_of_movers, shift(query, j), load(sums.negative_gradients + j)),
            sums.negative_gradients + j);
    }
    if (settings_.intercept) {
      store(in_first_lane(c * all(sum_of(running.weight_of_all))), sums.negative_gradients + size_);
    }
  }

  static constexpr std::size_t most_values = RowBlock::capacity * N;

  RowBlock block_;
  /// For each row of the block a number, or a vector with one for each model.
  alignas(64) double labels_[most_values] = {};
  alignas(64) double scores_[most_values] = {};
  alignas(64) double losses_[most_values] = {};
  /// The margin, and then the weight in the negative gradient without the factor c.
  alignas(64) double w_[most_values] = {};
  const LinearKernelSettings& settings_;
  const Rows& rows_;
  std::size_t size_, gradient_size_;
  /// For each feature, a vector with a model in each lane.
  AlignedDoubles thetas_, negative_gradients_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
