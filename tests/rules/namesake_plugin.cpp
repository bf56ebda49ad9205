// A plug-in as it could have been written for the first release, with names that perfsweep has
// since taken for a problem, for keys and for a trace.
#include "perfsweep/plugin.hpp"

namespace {

using perfsweep::Key;
using perfsweep::Vector;

/// ℓ = ½(θ − z)², with z equal to clip + growth.
class Namesake : public perfsweep::Problem {
 public:
  static std::vector<Key> keys() {
    return {Key::number("clip", 3, "a part of z"), Key::number("growth", 2, "the other part"),
            Key::number("adaptation", 0.25, "does nothing")};
  }
  explicit Namesake(const perfsweep::Context& context)
      : z_(context.settings.number("clip") + context.settings.number("growth")) {}

  Eigen::Index parameters() const override { return 1; }
  Vector sample(const perfsweep::Deployment& /*deployed*/,
                perfsweep::Random& /*random*/) const override {
    return Vector::Constant(1, z_);
  }
  double loss(const Vector& theta, const Vector& z) const override {
    return (theta - z).squaredNorm() / 2;
  }
  Vector gradient(const Vector& theta, const Vector& z) const override { return theta - z; }
  std::vector<std::string> measure_names() const override { return {"move"}; }
  std::vector<double> measures(const perfsweep::Deployment& /*deployed*/) const override {
    return {7};
  }

 private:
  double z_;
};

}  // namespace

PERFSWEEP_PLUGIN(Namesake, "pricing", "a constant to estimate")
