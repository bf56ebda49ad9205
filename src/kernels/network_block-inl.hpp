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
#include "kernels/product-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::HWY_NAMESPACE {

/// The activations and slopes of up to `capacity` rows, as matrices of units × rows. A layer's
/// input ends in a unit that is always 1, so its biases are just the last row of its weights.
class NetworkBlock {
 public:
  NetworkBlock(const NetworkShape& shape, const Rows& rows, std::size_t capacity)
      : shape_(shape),
        rows_(rows),
        stride_(padded(capacity)),
        given_(matrix(shape.features)),
        shifted_(given_),
        labels_(stride_ + N) {
    for (std::size_t j = 0; j < shape.features; ++j) {
      if (shape.moving[j] == 0) fixed_features_.push_back(j);
    }
    std::size_t offset = 0;
    for (std::size_t l = 0; l + 1 < shape.widths.size(); ++l) {
      const std::size_t outputs = shape.widths[l + 1];
      layers_.push_back({shape.widths[l], outputs, offset, matrix(outputs),
                         AlignedDoubles(padded(outputs) * stride_),
                         AlignedDoubles(stride_ * padded(outputs))});
      offset += (shape.widths[l] + 1) * padded(outputs);
    }
  }

  /// Takes the first `count` of these rows, as they respond to a deployed model:
  /// x ← x̄ − ε moving ⊙ ∇ₓf(x). The others are expected next.
  void respond(std::span<const std::uint32_t> coming, std::size_t count, const double* deployed,
               double epsilon) {
    const bool any_moves = fetch(coming.first(count));
    lookahead_.upcoming = coming.subspan(count, std::min(count, coming.size() - count));
    inputs_ = given_.data();
    if (epsilon == 0 || !any_moves) return;
    const Vec lowest_mover = all(shape_.only_positive_move ? 1 : -1);
    for (std::int64_t step = 0; step < shape_.response_steps; ++step) {
      forward(deployed, 0, count);
      Layer& last = layers_.back();
      for (std::size_t i = 0; i < count; i += N) {
        const Vec reach = hn::IfThenElseZero(load(&labels_[i]) >= lowest_mover, all(-epsilon));
        store(descent_slope(Loss::sigmoid, load(&last.values[i]), reach), &last.slopes[i]);
      }
      backward(deployed);
      through_weights(layers_[0], deployed, given_.data(), shifted_.data());
      for (const std::size_t j : fixed_features_)
        std::copy_n(&given_[j * stride_], count, &shifted_[j * stride_]);
      inputs_ = shifted_.data();
    }
  }

  /// Computes the logits of `count` of the rows, from `first` on.
  void forward(const double* theta, std::size_t first, std::size_t count) {
    first_ = first;
    count_ = count;
    const std::size_t size = padded(count);
    const double* inputs = inputs_ + first;
    for (Layer& layer : layers_) {
      double* values = layer.values.data();
      multiply<Order::by_columns>({weights(layer, theta),
                                   {inputs, stride_},
                                   {values, stride_},
                                   layer.outputs,
                                   layer.inputs + 1,
                                   count},
                                  lookahead_);
      if (&layer == &layers_.back()) break;
      if (size == stride_) {
        apply_tanh(values, layer.outputs * size / N, N);
      } else {
        for (std::size_t i = 0; i < size; i += N) apply_tanh(values + i, layer.outputs, stride_);
      }
      inputs = values;
    }
  }

  /// After `forward` on all the rows.
  HWY_INLINE void add_to(Tally& tally) const {
    for (std::size_t i = 0; i < count_; i += N) {
      const Vec logit = load(&layers_.back().values[i]);
      tally.add(loss_of(Loss::logistic, load(&labels_[i]) * logit), logit, load(&labels_[i]));
    }
  }

  /// After `forward`: result ← keep · result − rate · Σ gradient. The result may be θ itself.
  void pull(const double* theta, double rate, double keep, double* result) {
    const std::size_t size = padded(count_);
    Layer& last = layers_.back();
    for (std::size_t i = 0; i < size; i += N) {
      const Vec y = load(&labels_[first_ + i]);
      store(descent_slope(Loss::logistic, y * load(&last.values[i]), y * all(rate)),
            &last.slopes[i]);
    }
    backward(theta);
    const double* inputs = inputs_ + first_;
    for (Layer& layer : layers_) {
      const std::size_t width = padded(layer.outputs);
      for (std::size_t unit = 0; unit < width; unit += N) {
        const double* slopes[N];
        for (std::size_t j = 0; j < N; ++j) slopes[j] = &layer.slopes[(unit + j) * stride_];
        for (std::size_t i = 0; i < size; i += N) {
          copy_transposed(slopes, i, &layer.transposed[i * width + unit], width);
        }
      }
      double* sums = result + layer.offset;
      const Product gradient{{inputs, stride_},
                             {layer.transposed.data(), width},
                             {sums, width},
                             layer.inputs + 1,
                             count_,
                             layer.outputs,
                             sums,
                             keep};
      if (count_ <= deepest_stream) {
        multiply<Order::streamed_rows>(gradient, lookahead_);
      } else {
        multiply<Order::by_rows>(gradient, lookahead_);
      }
      inputs = layer.values.data();
    }
  }

 private:
  struct Layer {
    std::size_t inputs, outputs;
    /// Where its weights start in θ.
    std::size_t offset;
    AlignedDoubles values;
    /// The derivatives by the values before tanh, and the same as rows × units.
    AlignedDoubles slopes, transposed;
  };

  /// The units, the constant one, and room for whole vectors in both directions.
  AlignedDoubles matrix(std::size_t units) const {
    AlignedDoubles values((padded(units) + 1) * stride_ + N);
    std::fill_n(&values[units * stride_], stride_, 1.0);
    return values;
  }

  /// Fills the last vector with rows of label 0, and says whether any row moves.
  bool fetch(std::span<const std::uint32_t> chosen) {
    const std::size_t features = shape_.features;
    bool any_moves = false;
    for (std::size_t first = 0; first < chosen.size(); first += N) {
      const double* x[N];
      for (std::size_t i = 0; i < N; ++i) {
        const bool real = first + i < chosen.size();
        const std::uint32_t row = chosen[real ? first + i : first];
        x[i] = rows_.x(row).data();
        labels_[first + i] = real ? rows_.y(row) : 0;
        any_moves |= shape_.moves(rows_.y(row));
      }
      for (std::size_t j = 0; j < features; j += N) {
        copy_transposed(x, j, &given_[j * stride_ + first], stride_);
      }
      store(all(1), &given_[features * stride_ + first]);
    }
    return any_moves;
  }

  static Matrix<const double> weights(const Layer& layer, const double* theta) {
    return {theta + layer.offset, padded(layer.outputs)};
  }

  /// The derivatives by a layer's inputs, from its slopes.
  void through_weights(const Layer& layer, const double* theta, const double* addend,
                       double* result) {
    multiply<Order::by_rows>({weights(layer, theta),
                              {layer.slopes.data(), stride_},
                              {result, stride_},
                              layer.inputs,
                              layer.outputs,
                              count_,
                              addend},
                             lookahead_);
  }

  /// From the last layer's slopes to those of every other; tanh′ = 1 − tanh².
  void backward(const double* theta) {
    const std::size_t stride = stride_;
    for (std::size_t l = layers_.size() - 1; l > 0; --l) {
      double* slopes = layers_[l - 1].slopes.data();
      const double* values = layers_[l - 1].values.data();
      const std::size_t end = layers_[l].inputs * stride;
      through_weights(layers_[l], theta, nullptr, slopes);
      for (std::size_t i = 0; i < count_; i += N) {
        for (std::size_t at = i; at < end; at += stride) {
          const Vec value = load(values + at);
          store(load(slopes + at) * hn::NegMulAdd(value, value, all(1)), slopes + at);
        }
      }
    }
  }

  const NetworkShape& shape_;
  const Rows& rows_;
  std::size_t stride_;
  AlignedDoubles given_, shifted_, labels_;
  std::vector<Layer> layers_;
  std::vector<std::size_t> fixed_features_;
  Lookahead lookahead_{rows_};
  /// The rows as they have responded: given_ or shifted_.
  const double* inputs_ = nullptr;
  /// The rows of the last `forward`.
  std::size_t first_ = 0, count_ = 0;
};

}  // namespace perfsweep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
