// `network` on a block of rows, with a row in each lane.
#if defined(PERFSWEEP_KERNELS_NETWORK_BLOCK) == defined(HWY_TARGET_TOGGLE)
#ifdef PERFSWEEP_KERNELS_NETWORK_BLOCK
#undef PERFSWEEP_KERNELS_NETWORK_BLOCK
#else
#define PERFSWEEP_KERNELS_NETWORK_BLOCK
#endif

#include <algorithm>
#include <vector>

#include "kernels/math-inl.hpp"
#include "kernels/product_pairs-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

/// The activations and slopes of up to `capacity` rows, as matrices of units × rows. A layer's
/// input ends in a unit that is always 1, so its biases are just the last row of its weights.
/// With a capacity of 1 the matrices are plain vectors, and the units take the lanes. In float32,
/// rows that would fill half a vector have two units in each.
template <class Real>
class NetworkBlock {
 public:
  NetworkBlock(const NetworkKernelSettings& settings, const Rows& rows, std::size_t capacity)
      : settings_(settings),
        rows_(rows),
        stride_(stride_for(capacity)),
        given_(matrix(settings.features)),
        shifted_(given_),
        labels_(stride_ + N) {
    for (std::size_t j = 0; j < settings.features; ++j) {
      if (settings.moving[j] == 0) fixed_features_.push_back(j);
    }
    std::size_t offset = 0;
    for (std::size_t l = 0; l + 1 < settings.widths.size(); ++l) {
      const std::size_t outputs = settings.widths[l + 1];
      layers_.push_back({settings.widths[l], outputs, offset, matrix(outputs),
                         Aligned<Real>(padded<Real>(outputs) * stride_),
                         Aligned<Real>(single() ? 0 : stride_ * padded<Real>(outputs))});
      offset += (settings.widths[l] + 1) * padded<Real>(outputs);
    }
  }

  /// Takes the first `count` of these rows, as they respond to a deployed model:
  /// x ← x̄ − ε moving ⊙ ∇ₓf(x). The others are expected next.
  void respond(std::span<const std::uint32_t> coming, std::size_t count, const Real* deployed,
               double epsilon) {
    const bool any_moves = fetch(coming.first(count));
    lookahead_.upcoming = coming.subspan(count, std::min(count, coming.size() - count));
    inputs_ = given_.data();
    if (epsilon == 0 || !any_moves) return;
    const Vec lowest_moving_label = all<Real>(settings_.lowest_moving_label());
    for (std::int64_t step = 0; step < settings_.response_steps; ++step) {
      forward(deployed, 0, count);
      Real* const slopes = layers_.back().slopes.data();
      for (std::size_t i = 0; i < count; i += N)
        store(all<Real>(margin_scale(Loss::sigmoid)) * load(&layers_.back().values[i]), slopes + i);
      descent_slopes(Loss::sigmoid, slopes, vectors());
      for (std::size_t i = 0; i < count; i += N) {
        const auto moves =
            hn::And(load(&labels_[i]) >= lowest_moving_label, load(&labels_[i]) != zero<Real>());
        store(hn::IfThenElseZero(moves, all<Real>(-epsilon) * load(slopes + i)), slopes + i);
      }
      backward(deployed);
      Product<Real> shift = through_weights(layers_[0], deployed, shifted_.data());
      shift.addend = given_.data();
      multiply_back(shift);
      if (paired()) renew_ones(shifted_.data(), settings_.features);
      for (const std::size_t j : fixed_features_)
        std::copy_n(&given_[j * stride_], count, &shifted_[j * stride_]);
      inputs_ = shifted_.data();
    }
  }

  /// With a capacity of 1: takes a row that has responded in another block.
  void take(const NetworkBlock& other, std::size_t row) {
    for (std::size_t j = 0; j < settings_.features; ++j)
      given_[j] = other.inputs_[j * other.stride_ + row];
    store(in_first_lanes(1, all<Real>(other.labels_[row])), labels_.data());
    inputs_ = given_.data();
  }

  /// Computes the logits of `count` of the rows, from `first` on.
  void forward(const Real* theta, std::size_t first, std::size_t count) {
    first_ = first;
    count_ = count;
    const Real* inputs = inputs_ + first;
    for (Layer& layer : layers_) {
      Real* values = layer.values.data();
      if (single()) {
        multiply<Order::one_row>(Product<Real>{{inputs, 1},
                                               weights(layer, theta),
                                               {values, 0},
                                               1,
                                               layer.inputs + 1,
                                               layer.outputs},
                                 lookahead_);
      } else {
        multiply_rows<Order::by_columns>({weights(layer, theta),
                                          {inputs, stride_},
                                          {values, stride_},
                                          layer.outputs,
                                          layer.inputs + 1,
                                          count});
      }
      if (&layer != &layers_.back()) activate(layer);
      inputs = values;
    }
  }

  /// After `forward` on all the rows.
  void add_to(Totals& totals) {
    Layer& last = layers_.back();
    find_margins();
    find_losses(Loss::logistic, last.slopes.data(), vectors(), last.slopes.data());
    tally(last.slopes.data(), last.values.data(), labels_.data(), vectors(), totals);
  }

  /// After `forward`: sums ← sums − Σ gradient. The `first` block of a sum writes it without
  /// reading it, padding included.
  void add_negative_gradient(const Real* theta, bool first, Real* sums) {
    find_slopes(theta, 1);
    for (Layer& layer : layers_) {
      Product<Real> product = weight_gradient(layer, sums);
      if (first) {
        product.addend = nullptr;
        product.columns = padded<Real>(layer.outputs);
      }
      multiply<Order::by_rows>(product, lookahead_);
    }
  }

  /// After `forward`: θ ← (1 − shrink) θ − rate · Σ gradient.
  void descend(Real* theta, double rate, double shrink) {
    find_slopes(theta, rate);
    for (Layer& layer : layers_) {
      Product<Real> product = weight_gradient(layer, theta);
      product.shrink = shrink;
      if (count_ <= deepest_stream) {
        multiply<Order::streamed_rows>(product, lookahead_);
      } else {
        multiply<Order::by_rows>(product, lookahead_);
      }
    }
  }

 private:
  using Vec = VecOf<Real>;
  static constexpr std::size_t N = lanes_of<Real>;

  struct Layer {
    std::size_t inputs, outputs;
    /// Where its weights start in θ.
    std::size_t offset;
    Aligned<Real> values;
    /// The derivatives by the values before tanh, and the same as rows × units.
    Aligned<Real> slopes, transposed;
  };

  /// How many hold the logits of the last `forward`.
  std::size_t vectors() const { return padded<Real>(count_) / N; }
  bool single() const { return stride_ == 1; }
  bool paired() const { return multiplies_pairs<Real> && stride_ == N / 2; }

  static std::size_t stride_for(std::size_t capacity) {
    if (capacity == 1) return 1;
    return multiplies_pairs<Real> && capacity <= N / 2 ? N / 2 : padded<Real>(capacity);
  }

  /// Where a vector holds several units, the last one may overwrite the constant unit.
  void renew_ones(Real* values, std::size_t units) const {
    std::fill_n(values + units * stride_, paired() ? N / 2 : 1, 1);
  }

  /// The units, the constant one, and room for whole vectors in both directions.
  Aligned<Real> matrix(std::size_t units) const {
    Aligned<Real> values((padded<Real>(units) + 1) * stride_ + N);
    std::fill_n(&values[units * stride_], stride_, 1.0);
    return values;
  }

  /// Fills the last vector with rows of label 0, and says whether any row moves.
  bool fetch(std::span<const std::uint32_t> chosen) {
    const std::size_t features = settings_.features;
    if (single()) {
      std::copy_n(rows_.x(chosen[0]).data(), features, given_.data());
      store(in_first_lanes(1, all<Real>(rows_.y(chosen[0]))), labels_.data());
      return settings_.moves(rows_.y(chosen[0]));
    }
    bool any_moves = false;
    for (std::size_t first = 0; first < chosen.size(); first += N) {
      const double* x[N];
      for (std::size_t i = 0; i < N; ++i) {
        const bool real = first + i < chosen.size();
        const std::uint32_t row = chosen[real ? first + i : first];
        x[i] = rows_.x(row).data();
        labels_[first + i] = real ? rows_.y(row) : 0;
        any_moves |= settings_.moves(rows_.y(row));
      }
      copy_transposed(x, features, &given_[first], stride_);
      store(all<Real>(1), &given_[features * stride_ + first]);
    }
    return any_moves;
  }

  static Matrix<const Real> weights(const Layer& layer, const Real* theta) {
    return {theta + layer.offset, padded<Real>(layer.outputs)};
  }

  void activate(Layer& layer) const {
    Real* values = layer.values.data();
    const std::size_t size = padded<Real>(count_);
    if (single() || paired()) {
      apply_tanh(values, padded<Real>(layer.outputs * stride_) / N, N);
      renew_ones(values, layer.outputs);
    } else if (size == stride_) {
      apply_tanh(values, layer.outputs * size / N, N);
    } else {
      for (std::size_t i = 0; i < size; i += N) apply_tanh(values + i, layer.outputs, stride_);
    }
  }

  /// The layer's slopes as rows × units.
  const Real* slopes_by_row(Layer& layer) const {
    if (single()) return layer.slopes.data();
    const std::size_t width = padded<Real>(layer.outputs);
    const std::size_t stride = stride_;
    Real* transposed = layer.transposed.data();
    for (std::size_t unit = 0; unit < width; unit += N) {
      const Real* slopes[N];
      for (std::size_t j = 0; j < N; ++j) slopes[j] = &layer.slopes[(unit + j) * stride];
      copy_transposed(slopes, count_, transposed + unit, width);
    }
    return transposed;
  }

  /// Leaves them in the last layer's slopes.
  void find_margins() {
    Layer& last = layers_.back();
    for (std::size_t i = 0; i < count_; i += N) {
      const Vec y = load(&labels_[first_ + i]);
      store(all<Real>(margin_scale(Loss::logistic)) * y * load(&last.values[i]), &last.slopes[i]);
    }
  }

  /// Sets every layer's slopes to those of −rate · loss.
  void find_slopes(const Real* theta, double rate) {
    Real* const slopes = layers_.back().slopes.data();
    find_margins();
    descent_slopes(Loss::logistic, slopes, vectors());
    for (std::size_t i = 0; i < count_; i += N)
      store(all<Real>(rate) * load(&labels_[first_ + i]) * load(slopes + i), slopes + i);
    backward(theta);
  }

  /// The product that adds the layer's inputs times its slopes to its part of `result`.
  Product<Real> weight_gradient(Layer& layer, Real* result) const {
    const Real* inputs = &layer == &layers_.front() ? inputs_ + first_ : (&layer)[-1].values.data();
    const std::size_t width = padded<Real>(layer.outputs);
    return {{inputs, stride_},
            {slopes_by_row(layer), width},
            {result + layer.offset, width},
            layer.inputs + 1,
            count_,
            layer.outputs,
            result + layer.offset};
  }

  /// The derivatives by a layer's inputs, from its slopes.
  Product<Real> through_weights(const Layer& layer, const Real* theta, Real* result) const {
    return {weights(layer, theta), {layer.slopes.data(), stride_},
            {result, stride_},     layer.inputs,
            layer.outputs,         count_};
  }

  /// For a product that has the block's rows in the lanes.
  template <Order order>
  void multiply_rows(const Product<Real>& product) {
    paired() ? multiply_pairs<order>(product, lookahead_) : multiply<order>(product, lookahead_);
  }

  void multiply_back(const Product<Real>& product) {
    single() ? multiply_one_column(product) : multiply_rows<Order::by_rows>(product);
  }

  /// From the last layer's slopes to those of every other.
  void backward(const Real* theta) {
    for (std::size_t l = layers_.size() - 1; l > 0; --l) {
      Product<Real> slopes = through_weights(layers_[l], theta, layers_[l - 1].slopes.data());
      slopes.tanh = layers_[l - 1].values.data();
      multiply_back(slopes);
    }
  }

  const NetworkKernelSettings& settings_;
  const Rows& rows_;
  std::size_t stride_;
  Aligned<Real> given_, shifted_, labels_;
  std::vector<Layer> layers_;
  std::vector<std::size_t> fixed_features_;
  Lookahead lookahead_{rows_};
  /// The rows as they have responded: given_ or shifted_.
  const Real* inputs_ = nullptr;
  /// The rows of the last `forward`.
  std::size_t first_ = 0, count_ = 0;
};

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
