// `linear` on many rows, with a row in each lane of the vectors of slopes.
#if defined(PERFSWEEP_KERNELS_LINEAR_SUMS) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_LINEAR_SUMS
#undef PERFSWEEP_KERNELS_LINEAR_SUMS
#else
#define PERFSWEEP_KERNELS_LINEAR_SUMS
#endif

#include <algorithm>
#include <vector>

#include "kernels/linear_tiles-inl.hpp"
#include "kernels/row_sums.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// Takes the rows in blocks, each of which is fetched once for all queries. Short rows are turned
/// into tiles; long ones fill the lanes as they are. The sums of a block are made in the kernel's
/// precision, and those are added in float64.
template <class Real>
class LinearSums final : public RowSums {
 public:
  LinearSums(const LinearKernelSettings& settings, const Rows& rows, std::size_t gradient_size)
      : settings_(settings),
        rows_(rows),
        size_(padded<Real>(settings.features)),
        gradient_size_(gradient_size),
        tiled_(settings.features <= 16),
        block_rows_(tiled_                     ? most_vectors * N
                    : settings.features <= 128 ? 64
                                               : 16),
        model_size_(tiled_ ? size_ * N : size_),
        x_(tiled_ || !is_double<Real> ? block_rows_ * size_ : 0),
        block_sum_(model_size_) {}

  void sum(std::span<const PackedQuery> queries, std::span<const std::uint32_t> chosen,
           Sums sums) override {
    models_.resize(queries.size());
    for (std::size_t i = 0; i < queries.size(); ++i) begin(queries[i], models_[i], nth(sums, i));
    for (std::size_t first = 0; first < chosen.size(); first += block_rows_) {
      fetch(chosen.subspan(first, std::min(block_rows_, chosen.size() - first)));
      for (std::size_t i = 0; i < queries.size(); ++i) add_block(models_[i], nth(sums, i));
    }
    for (std::size_t i = 0; i < queries.size() && sums.negative_gradients != nullptr; ++i)
      conclude(queries[i], models_[i], nth(sums, i).negative_gradients);
  }

 private:
  using Vec = VecOf<Real>;
  static constexpr std::size_t N = lanes_of<Real>;
  static constexpr std::size_t most_vectors = std::max<std::size_t>(32, 64 / N);

  /// A query, ready for the blocks.
  struct Model {
    /// With tiles, each coordinate fills a vector.
    Aligned<Real> theta;
    double intercept, shift_score;
    Weights<double> weights;
  };

  Sums nth(Sums sums, std::size_t query) const {
    return {sums.negative_gradients == nullptr ? nullptr
                                               : sums.negative_gradients + query * gradient_size_,
            sums.totals == nullptr ? nullptr : sums.totals + query};
  }

  HWY_INLINE VecOf<double> shift(const PackedQuery& query, std::size_t j) const {
    return all<double>(query.epsilon) * load(&settings_.moving[j]) * load(query.deployed + j);
  }

  void begin(const PackedQuery& query, Model& model, Sums sums) const {
    model.theta.resize(model_size_);
    auto along_shift = zero<double>();
    for (std::size_t j = 0; j < size_; j += lanes_of<double>)
      along_shift = hn::MulAdd(shift(query, j), load(query.theta + j), along_shift);
    for (std::size_t j = 0; j < settings_.features; j += tiled_ ? 1 : N) {
      store(tiled_ ? all<Real>(query.theta[j]) : load_rounded(tag<Real>, query.theta + j),
            &model.theta[tiled_ ? j * N : j]);
    }
    model.intercept = settings_.intercept ? query.theta[size_] : 0;
    model.shift_score = -sum_of(along_shift);
    model.weights = {0, 0};
    if (sums.negative_gradients != nullptr)
      std::fill_n(sums.negative_gradients, gradient_size_, 0.0);
    if (sums.totals != nullptr) *sums.totals = {};
  }

  /// The last row fills the last vector, with the label 0, which gives it no weight.
  HWY_NOINLINE void fetch(std::span<const std::uint32_t> chosen) {
    vectors_ = padded<Real>(chosen.size()) / N;
    for (std::size_t first = 0; first < chosen.size(); first += N) {
      const auto row_of = [chosen, first](std::size_t lane) {
        return chosen[std::min(first + lane, chosen.size() - 1)];
      };
      if (tiled_) fetch_tile(rows_, row_of, &x_[first * size_], labels_ + first);
      for (std::size_t i = first; !tiled_ && i < first + N; ++i) {
        const std::uint32_t row = row_of(i - first);
        labels_[i] = rows_.y(row);
        long_rows_[i] = in_precision(rows_.x(row).data(), settings_.features,
                                     is_double<Real> ? nullptr : &x_[i * size_]);
      }
    }
    std::fill(labels_ + chosen.size(), labels_ + vectors_ * N, 0);
  }

  HWY_NOINLINE void add_block(Model& model, Sums sums) {
    const Tiles<Real> tiles{x_.data(), vectors_, size_ * N, settings_.features * N};
    tiled_ ? score_tiles(tiles, model.theta.data(), scores_) : score_long_rows(model.theta.data());
    find_margins(settings_, all<Real>(model.intercept), all<Real>(model.shift_score), labels_,
                 vectors_, scores_, margins_);
    if (sums.totals != nullptr) {
      find_losses(settings_.loss, margins_, vectors_, losses_);
      tally(losses_, scores_, labels_, vectors_, *sums.totals);
    }
    if (sums.negative_gradients == nullptr) return;

    descent_slopes(settings_.loss, margins_, vectors_);
    const Weights<Vec> weights = weigh(settings_, labels_, vectors_, margins_);
    model.weights.of_all += sum_of(weights.of_all);
    model.weights.of_movers += sum_of(weights.of_movers);
    Real* const sum = block_sum_.data();
    std::fill_n(sum, model_size_, 0);
    tiled_ ? add_tiles(tiles, margins_, sum) : add_long_rows(sum);
    for (std::size_t j = 0; tiled_ && j < size_; j += N) store(sums_of(sum + j * N), sum + j);
    add_widened(sum, size_, sums.negative_gradients);
  }

  static constexpr std::size_t together = std::min<std::size_t>(N, 8);

  HWY_INLINE void score_long_rows(const Real* theta) {
    const std::size_t size = size_;
    for (std::size_t first = 0; first < vectors_ * N; first += together) {
      Vec sums[together];
      PERFSWEEP_UNROLL
      for (Vec& sum : sums) sum = zero<Real>();
      for (std::size_t j = 0; j < size; j += N) {
        PERFSWEEP_UNROLL
        for (std::size_t i = 0; i < together; ++i)
          sums[i] = hn::MulAdd(load(long_rows_[first + i] + j), load(theta + j), sums[i]);
      }
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < together; ++i) store(sums[i], products_ + (first + i) * N);
    }
    for (std::size_t i = 0; i < vectors_ * N; i += N)
      store(sums_of(products_ + i * N), scores_ + i);
  }

  HWY_INLINE void add_long_rows(Real* sum) const {
    const std::size_t size = size_;
    for (std::size_t first = 0; first < vectors_ * N; first += together) {
      const Real* x[together];
      Vec w[together];
      PERFSWEEP_UNROLL
      for (std::size_t i = 0; i < together; ++i)
        x[i] = long_rows_[first + i], w[i] = all<Real>(margins_[first + i]);
      for (std::size_t j = 0; j < size; j += N) {
        Vec value = load(sum + j);
        PERFSWEEP_UNROLL
        for (std::size_t i = 0; i < together; ++i) value = hn::MulAdd(w[i], load(x[i] + j), value);
        store(value, sum + j);
      }
    }
  }

  /// Completes a negative gradient that holds Σ w x.
  HWY_INLINE void conclude(const PackedQuery& query, const Model& model, double* gradient) const {
    const auto of_movers = all<double>(model.weights.of_movers);
    for (std::size_t j = 0; j < size_; j += lanes_of<double>) {
      store(
          all<double>(settings_.c) * hn::NegMulAdd(of_movers, shift(query, j), load(gradient + j)),
          gradient + j);
    }
    if (settings_.intercept) gradient[size_] = settings_.c * model.weights.of_all;
  }

  /// A number for each row of the block. The margin gives way to w.
  HWY_ALIGN Real labels_[most_vectors * N] = {};
  HWY_ALIGN Real scores_[most_vectors * N] = {};
  HWY_ALIGN Real margins_[most_vectors * N] = {};
  HWY_ALIGN Real losses_[most_vectors * N] = {};
  /// For each long row: a vector whose lanes add up to ⟨x, θ⟩, and where it lies.
  HWY_ALIGN Real products_[64 * N] = {};
  const Real* long_rows_[64] = {};
  const LinearKernelSettings& settings_;
  const Rows& rows_;
  std::size_t size_, gradient_size_;
  bool tiled_;
  std::size_t block_rows_, model_size_, vectors_ = 0;
  /// The block's tiles, or its long rows in float32.
  Aligned<Real> x_;
  Aligned<Real> block_sum_;
  std::vector<Model> models_;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
