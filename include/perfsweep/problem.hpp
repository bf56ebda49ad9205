#pragma once

#include <Eigen/Core>
#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "perfsweep/constants.hpp"
#include "perfsweep/domain.hpp"
#include "perfsweep/error.hpp"
#include "perfsweep/random.hpp"
#include "perfsweep/rows.hpp"
#include "perfsweep/settings.hpp"

namespace perfsweep {

using Vector = Eigen::VectorXd;

/// A deployed model θ′ and the sensitivity ε: together they fix the distribution D(θ′).
struct Deployment {
  const Vector& theta;
  double epsilon;
};

/// J(θ; θ′), the mean loss of θ on D(θ′), and its gradient in θ alone.
struct Expectation {
  double risk;
  Vector gradient;
};

/// What is known of one run when its constants are taken.
struct Region {
  double epsilon;
  /// The domain's radius, or else the largest ‖θ‖ at the run's checkpoints.
  double radius;
  /// Infinite for exact gradients, so that σ²/batch is 0.
  double batch;
  /// The largest step size γ of the run.
  double gamma;
  const Vector& start;
  /// V(θ₀).
  double initial_risk;
};

/// A point of the domain whose risk is at most `gap` above the smallest.
struct Optimum {
  Vector theta;
  double risk;
  double gap = 0;
};

/// What a Problem and a Classifier have in common. One object serves every ε, seed and thread,
/// so its methods keep no state.
class Model {
 public:
  virtual ~Model() = default;

  /// The length of θ.
  virtual Eigen::Index parameters() const = 0;
  /// ℓ(θ; z) and its gradient in θ.
  virtual double loss(const Vector& theta, const Vector& z) const = 0;
  virtual Vector gradient(const Vector& theta, const Vector& z) const = 0;

  /// θ₀, unless the spec gives `init`.
  virtual Vector start(Random& /*random*/) const { return Vector::Zero(parameters()); }
  /// Throws BadSetting for an ε at which the problem is not defined.
  virtual void check(double /*epsilon*/) const {}
  /// True if θ is a probability vector in every geometry.
  virtual bool lives_on_simplex() const { return false; }
  virtual std::optional<Constants> constants(const Region& /*region*/) const { return {}; }
  /// The performatively stable point, if it is known; the run then records `distance`, ‖θ − θ*‖².
  virtual std::optional<Vector> stable_point(double /*epsilon*/) const { return {}; }
  /// The minimiser θ_PO of V(θ) = J(θ; θ), if it is known; the run then records
  /// `distance_to_optimum`, ‖θ − θ_PO‖².
  virtual std::optional<Vector> performative_optimum(double /*epsilon*/) const { return {}; }
  /// Further traces: their names, and their values at a deployed model in the same order.
  virtual std::vector<std::string> measure_names() const { return {}; }
  virtual std::vector<double> measures(const Deployment& /*deployed*/) const { return {}; }
};

/// A problem that makes its own samples.
class Problem : public Model {
 public:
  /// One draw z ~ D(θ′).
  virtual Vector sample(const Deployment& deployed, Random& random) const = 0;
  /// Without it, the measures are estimated from samples and `batch = "full"` is refused.
  virtual std::optional<Expectation> expectation(const Vector& /*theta*/,
                                                 const Deployment& /*deployed*/) const {
    return {};
  }
  /// The minimum of J(·; θ′) on the domain; with it, a constrained run records `excess_risk`.
  virtual std::optional<Optimum> optimum(const Deployment& /*deployed*/,
                                         const Domain& /*domain*/) const {
    return {};
  }
};

/// A problem on the spec's `[data]`. A sample z is a row's features followed by its label ±1,
/// and D(θ′) is uniform on the rows' responses.
class Classifier : public Model {
 public:
  /// The row as it presents itself to the deployed model.
  virtual Vector respond(const Deployment& deployed, Vector row) const = 0;
  /// Positive where θ predicts the label +1.
  virtual double score(const Vector& theta, const Vector& z) const = 0;
  /// True if the mean loss on any rows is smooth and has exactly one minimiser. The stable point is
  /// then searched for by retraining, and the run records `distance` where that converges.
  virtual bool has_unique_minimiser() const { return false; }
  /// The minimum of the mean loss on `rows`, which have responded already.
  virtual std::optional<Optimum> optimum(const Rows& /*rows*/, const Domain& /*domain*/,
                                         const Interruption& /*interruption*/) const {
    return {};
  }
};

/// What a model is made from. Both references last as long as the model.
struct Context {
  const Settings& settings;
  /// Every row that a run can draw; empty for a Problem.
  const Rows& rows;
  /// For each feature, 1 if the key `features` lets it move and 0 if not.
  std::vector<double> moving;
};

/// A problem as the spec file knows it.
struct ProblemKind {
  std::string name;
  std::string summary;
  std::vector<Key> keys;
  bool uses_data;
  std::function<std::unique_ptr<Model>(const Context&)> make;
};

/// T has a constructor from Context, and `static std::vector<Key> keys()`.
template <class T>
requires std::derived_from<T, Problem> || std::derived_from<T, Classifier> ProblemKind
describe(std::string name, std::string summary) {
  return {std::move(name), std::move(summary), T::keys(), std::derived_from<T, Classifier>,
          [](const Context& context) { return std::make_unique<T>(context); }};
}

}  // namespace perfsweep
