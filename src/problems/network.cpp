#include <cmath>

#include "problems/classifier_parts.hpp"
#include "problems/registry.hpp"

namespace perfsweep::problems {
namespace {

/// Dense tanh layers and a sigmoid output f_θ(x), with cross-entropy plus (l2/2)‖θ‖². θ lists,
/// layer by layer, the weights (inputs × outputs, row-major) and then the biases. A row x̄ responds
/// with x ← x̄ − ε∇ₓf(x), `response_steps` times from x = x̄.
class Network : public Classifier {
 public:
  static std::vector<Key> keys() {
    const Key hidden{"hidden", Key::Type::wholes, std::vector<double>{50, 10},
                     "the widths of the tanh layers"};
    return with_classifier_keys(
        {hidden.at_least(1).at_most(1e5),
         Key::whole("response_steps", 1, "steps of a row's response").at_least(1).at_most(1e4)});
  }

  explicit Network(const Context& context)
      : l2_(context.settings.number("l2")),
        response_steps_(context.settings.whole("response_steps")),
        movers_(context),
        d_(movers_.features.size()) {
    std::vector<double> widths = context.settings.numbers("hidden");
    widths.push_back(1);
    Eigen::Index inputs = d_;
    for (const double width : widths) {
      const auto outputs = static_cast<Eigen::Index>(width);
      layers_.push_back({inputs, outputs, parameters_});
      parameters_ += (inputs + 1) * outputs;
      inputs = outputs;
    }
    if (parameters_ > 10'000'000) {
      throw BadSetting("hidden", "the network has " + std::to_string(parameters_) +
                                     " parameters; the limit is 10000000");
    }
  }

  Eigen::Index parameters() const override { return parameters_; }

  Vector start(Random& random) const override {
    Vector theta = Vector::Zero(parameters_);
    for (const Layer& layer : layers_) {
      const Eigen::Index weights = layer.inputs * layer.outputs;
      theta.segment(layer.offset, weights) =
          normal_vector(weights, random) / std::sqrt(static_cast<double>(layer.inputs));
    }
    return theta;
  }

  Vector respond(const Deployment& deployed, Vector row) const override {
    if (deployed.epsilon == 0 || !movers_.move(row[d_])) return row;
    const Vector honest = row.head(d_);
    for (std::int64_t step = 0; step < response_steps_; ++step) {
      const std::vector<Vector> values = forward(deployed.theta, row);
      const double logit = values.back()[0];
      const Vector push = backward(deployed.theta, values, sigmoid(logit) * sigmoid(-logit))[0];
      row.head(d_) = honest - deployed.epsilon * movers_.features.cwiseProduct(push);
    }
    return row;
  }

  double score(const Vector& theta, const Vector& z) const override {
    return forward(theta, z).back()[0];
  }

  double loss(const Vector& theta, const Vector& z) const override {
    return softplus(-z[d_] * score(theta, z)) + l2_ / 2 * theta.squaredNorm();
  }

  Vector gradient(const Vector& theta, const Vector& z) const override {
    const std::vector<Vector> values = forward(theta, z);
    const double y = z[d_];
    const std::vector<Vector> slopes = backward(theta, values, -y * sigmoid(-y * values.back()[0]));
    Vector gradient = l2_ * theta;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      layers_[i].weights(gradient).noalias() += slopes[i + 1] * values[i].transpose();
      layers_[i].biases(gradient) += slopes[i + 1];
    }
    return gradient;
  }

 private:
  struct Layer {
    Eigen::Index inputs, outputs, offset;

    /// Outputs × inputs in column-major order, which is θ's order.
    Eigen::Map<Eigen::MatrixXd> weights(Vector& theta) const {
      return {theta.data() + offset, outputs, inputs};
    }
    Eigen::Map<const Eigen::MatrixXd> weights(const Vector& theta) const {
      return {theta.data() + offset, outputs, inputs};
    }
    template <class Parameters>
    Eigen::VectorBlock<Parameters> biases(Parameters& theta) const {
      return theta.segment(offset + inputs * outputs, outputs);
    }
  };

  /// x, each hidden layer's activations, and the logit.
  std::vector<Vector> forward(const Vector& theta, const Vector& z) const {
    std::vector<Vector> values = {z.head(d_)};
    for (const Layer& layer : layers_) {
      Vector next = layer.weights(theta) * values.back() + layer.biases(theta);
      if (&layer != &layers_.back()) next = next.array().tanh();
      values.push_back(std::move(next));
    }
    return values;
  }

  /// The derivatives of a function of the logit in x and in each layer's sums, before their tanh.
  std::vector<Vector> backward(const Vector& theta, const std::vector<Vector>& values,
                               double logit_slope) const {
    std::vector<Vector> slopes(values.size());
    slopes.back() = Vector::Constant(1, logit_slope);
    for (std::size_t i = layers_.size(); i-- > 0;) {
      slopes[i] = layers_[i].weights(theta).transpose() * slopes[i + 1];
      if (i > 0) slopes[i].array() *= 1 - values[i].array().square();
    }
    return slopes;
  }

  double l2_;
  std::int64_t response_steps_;
  Movers movers_;
  Eigen::Index d_;
  std::vector<Layer> layers_;
  Eigen::Index parameters_ = 0;
};

}  // namespace

ProblemKind network_problem() {
  return describe<Network>("network", "a tanh network whose rows move to lower its output");
}

}  // namespace perfsweep::problems
