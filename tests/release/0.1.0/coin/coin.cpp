// The biased coin of Perdomo et al. (ICML 2020). x = ±1, y ~ Bernoulli(½ + (μ + εθ′)x), and the
// prediction θx + ½ has squared loss. A sample z is (x, y).
#include <algorithm>
#include <perfsweep/plugin.hpp>

using namespace perfsweep;

class Coin : public Problem {
 public:
  static std::vector<Key> keys() {
    return {Key::number("mu", 0.2, "the coin's bias at θ = 0").at_least(-0.5).at_most(0.5)};
  }
  explicit Coin(const Context& context) : mu_(context.settings.number("mu")) {}

  Eigen::Index parameters() const override { return 1; }
  Vector sample(const Deployment& deployed, Random& random) const override {
    const double x = random.bernoulli(0.5) ? 1 : -1;
    return Eigen::Vector2d(x, random.bernoulli(0.5 + bias(deployed) * x) ? 1 : 0);
  }
  double loss(const Vector& theta, const Vector& z) const override {
    return error(theta, z) * error(theta, z);
  }
  Vector gradient(const Vector& theta, const Vector& z) const override {
    return Vector::Constant(1, 2 * error(theta, z) * z[0]);
  }

  // Optional from here on. With the bias b, J(θ; θ′) = (θ − b)² + ¼ − b².
  std::optional<Expectation> expectation(const Vector& theta,
                                         const Deployment& deployed) const override {
    const double b = bias(deployed);
    const double gap = theta[0] - b;
    return Expectation{gap * gap + 0.25 - b * b, Vector::Constant(1, 2 * gap)};
  }
  std::optional<Vector> stable_point(double epsilon) const override {
    if (epsilon >= 1) return {};
    return Vector::Constant(1, std::clamp(mu_ / (1 - epsilon), -0.5, 0.5));
  }

 private:
  static double error(const Vector& theta, const Vector& z) { return theta[0] * z[0] + 0.5 - z[1]; }
  double bias(const Deployment& deployed) const {
    return std::clamp(mu_ + deployed.epsilon * deployed.theta[0], -0.5, 0.5);
  }

  double mu_;
};

PERFSWEEP_PLUGIN(Coin, "coin", "predicting a coin whose bias follows the prediction")
