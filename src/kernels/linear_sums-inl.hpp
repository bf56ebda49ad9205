// `linear` on many rows: the coordinates in the lanes for the products, the rows for the loss.
#if defined(PERFSWEEP_KERNELS_LINEAR_SUMS) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_SUMS
#undef PERFSWEEP_KERNELS_LINEAR_SUMS
#else
#define PERFSWEEP_KERNELS_LINEAR_SUMS
#endif

#include <algorithm>

#include "kernels/chunked_kernel.hpp"
#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::HWY_NAMESPACE {

/// With the shift s = ε · moving ⊙ deployed, a row that moves has the score ⟨x, θ⟩ − ⟨s, θ⟩, and
/// Σ w (x − s) = Σ w x − (Σ w) s. So no shifted row is ever formed.
class LinearSums final : public RowSums {
 public:
  LinearSums(const LinearShape& shape, const Rows& rows)
      : shape_(shape), rows_(rows), size_(padded(shape.features)), shift_(size_) {}

  Totals sum(const Query& query, std::span<const std::uint32_t> chosen, double* pull) override {
    Vec along_shift = zero();
    for (std::size_t j = 0; j < size_; j += N) {
      const Vec shift = all(query.epsilon) * load(&shape_.moving[j]) * load(query.deployed + j);
      store(shift, &shift_[j]);
      store(zero(), pull + j);
      along_shift = hn::MulAdd(shift, load(query.theta + j), along_shift);
    }
    along_shift = hn::SumOfLanes(tag, along_shift);
    const Vec intercept = all(shape_.intercept ? query.theta[size_] : 0);
    const Vec lowest_mover = all(shape_.only_positive_move ? 1 : -1);
    const Vec c = all(shape_.c);
    const Loss loss = shape_.loss;

    Tally tally;
    Vec weight_of_all = zero();
    Vec weight_of_movers = zero();
    for (std::size_t first = 0; first < chosen.size(); first += block) {
      const std::size_t count = find(chosen.subspan(first, std::min(block, chosen.size() - first)));
      for (std::size_t i = 0; i < count; i += N) store(products(&x_[i], query.theta), &scores_[i]);
      for (std::size_t i = 0; i < count; i += N) {
        const Vec y = load(&y_[i]);
        const Vec offset = intercept - hn::IfThenElseZero(y >= lowest_mover, along_shift);
        const Vec score = load(&scores_[i]) + offset;
        store(score, &scores_[i]);
        store(c * y * score, &w_[i]);
      }
      apply_descent_slope(loss, w_, y_, count / N, query.wants_totals ? losses_ : nullptr);
      for (std::size_t i = 0; query.wants_totals && i < count; i += N) {
        tally.add(load(&losses_[i]), load(&scores_[i]), load(&y_[i]));
      }
      if (!query.wants_pull) continue;
      for (std::size_t i = 0; i < count; i += N) {
        const Vec weight = load(&w_[i]);
        weight_of_all = weight_of_all + weight;
        weight_of_movers =
            weight_of_movers + hn::IfThenElseZero(load(&y_[i]) >= lowest_mover, weight);
        add_rows(&x_[i], &w_[i], pull);
      }
    }

    weight_of_movers = hn::SumOfLanes(tag, weight_of_movers);
    for (std::size_t j = 0; j < size_; j += N) {
      store(c * hn::NegMulAdd(weight_of_movers, load(&shift_[j]), load(pull + j)), pull + j);
    }
    if (shape_.intercept) {
      store(hn::IfThenElseZero(hn::FirstN(tag, 1), c * all(sum_of(weight_of_all))), pull + size_);
    }
    return query.wants_totals ? tally.totals() : Totals{};
  }

 private:
  static constexpr std::size_t block = 64;

  /// Looks the rows up, and fills the last vector with rows of label 0, which weigh nothing.
  HWY_INLINE std::size_t find(std::span<const std::uint32_t> chosen) {
    const double* x = rows_.x(0).data();
    const double* y = &rows_.y(0);
    const std::size_t stride = rows_.stride();
    std::size_t i = 0;
    for (const std::uint32_t row : chosen) {
      x_[i] = x + row * stride;
      y_[i++] = y[row];
    }
    for (; i % N != 0; ++i) {
      x_[i] = x_[0];
      y_[i] = 0;
    }
    return i;
  }

  /// ⟨x, θ⟩ for N rows.
  HWY_INLINE Vec products(const double* const* x, const double* theta) const {
    Vec sums[N];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) sums[i] = load(x[i]) * load(theta);
    for (std::size_t j = N; j < size_; j += N) {
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < N; ++i) {
        sums[i] = hn::MulAdd(load(x[i] + j), load(theta + j), sums[i]);
      }
    }
    return sums_of(sums);
  }

  /// pull += Σ w x for N rows.
  HWY_INLINE void add_rows(const double* const* rows, const double* w, double* pull) const {
    const double* x[N];
    Vec weights[N];
    PERFSWEEP_UNROLL
    for (std::size_t i = 0; i < N; ++i) {
      x[i] = rows[i];
      weights[i] = all(w[i]);
    }
    for (std::size_t j = 0, size = size_; j < size; j += N) {
      Vec sum = weights[0] * load(x[0] + j);
      PERFSWEEP_UNROLL
      for (std::size_t i = 1; i < N; ++i) sum = hn::MulAdd(weights[i], load(x[i] + j), sum);
      store(load(pull + j) + sum, pull + j);
    }
  }

  const LinearShape& shape_;
  const Rows& rows_;
  std::size_t size_;
  AlignedDoubles shift_;
  const double* x_[block] = {};
  alignas(64) double y_[block] = {};
  alignas(64) double scores_[block] = {};
  alignas(64) double losses_[block] = {};
  /// A row's margin, and then its weight in the pull without the factor c.
  alignas(64) double w_[block] = {};
};

}  // namespace perfsweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
