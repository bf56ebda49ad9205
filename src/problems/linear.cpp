#include <algorithm>
#include <cmath>

#include "problems/classifier_parts.hpp"
#include "problems/minimise.hpp"
#include "problems/registry.hpp"

namespace perfsweep::problems {
namespace {

/// A loss φ of the margin, with bounds on |φ′| and |φ″|.
struct MarginLoss {
  double (*value)(double u);
  double (*slope)(double u);
  double largest_slope;
  double largest_curvature;
  bool convex;
};

MarginLoss margin_loss(const std::string& name) {
  if (name == "sigmoid") {
    return {[](double u) { return sigmoid(-u); },
            [](double u) { return -sigmoid(u) * sigmoid(-u); }, 0.25, 1 / (6 * std::sqrt(3.0)),
            false};
  }
  if (name == "logistic") {
    return {[](double u) { return softplus(-u); }, [](double u) { return -sigmoid(-u); }, 1, 0.25,
            true};
  }
  return {[](double u) { return std::max(1 - u, 0.0); },
          [](double u) { return u < 1 ? -1.0 : 0.0; }, 1, not_a_number, true};
}

/// ℓ = φ(c·y·(⟨x, θ⟩ + intercept)) + (l2/2)‖θ‖², and a row responds with x − εθ′.
class Linear : public Classifier {
 public:
  static std::vector<Key> keys() {
    return with_classifier_keys(
        {Key::word("loss", {"sigmoid", "logistic", "hinge"}, "the loss of the margin"),
         Key::number("c", 1, "multiplies the margin").above(0),
         Key::flag("intercept", false, "last in θ, regularised, not shifted")});
  }

  explicit Linear(const Context& context)
      : phi_(margin_loss(context.settings.word("loss"))),
        c_(context.settings.number("c")),
        l2_(context.settings.number("l2")),
        intercept_(context.settings.flag("intercept")),
        movers_(context),
        d_(movers_.features.size()) {
    for (std::size_t row = 0; row < context.rows.size(); ++row) {
      const Vector x = inputs(sample_of(context.rows, row));
      largest_row_ = std::max(largest_row_, x.norm());
      largest_entry_ = std::max(largest_entry_, x.cwiseAbs().maxCoeff());
    }
  }

  Eigen::Index parameters() const override { return d_ + (intercept_ ? 1 : 0); }
  Vector start(Random& random) const override { return normal_vector(parameters(), random); }

  Vector respond(const Deployment& deployed, Vector row) const override {
    if (movers_.move(row[d_])) {
      row.head(d_) -= deployed.epsilon * movers_.features.cwiseProduct(deployed.theta.head(d_));
    }
    return row;
  }

  double score(const Vector& theta, const Vector& z) const override {
    return z.head(d_).dot(theta.head(d_)) + (intercept_ ? theta[d_] : 0);
  }

  double loss(const Vector& theta, const Vector& z) const override {
    return phi_.value(c_ * z[d_] * score(theta, z)) + l2_ / 2 * theta.squaredNorm();
  }

  Vector gradient(const Vector& theta, const Vector& z) const override {
    const double cy = c_ * z[d_];
    return cy * phi_.slope(cy * score(theta, z)) * inputs(z) + l2_ * theta;
  }

  std::optional<Constants> constants(const Region& region) const override {
    const double R = region.radius;
    const double A = largest_row_ + region.epsilon * R;
    const double steepness = c_ * phi_.largest_slope;
    const double G = steepness * A + l2_ * R;
    return Constants{.L = c_ * c_ * A * A * phi_.largest_curvature + l2_,
                     .L_tilde = steepness * R,
                     .sigma0 = steepness * A / std::sqrt(region.batch),
                     .G = G,
                     .Delta0 = region.initial_risk,
                     .G_max = steepness * (largest_entry_ + region.epsilon * R) + l2_ * R,
                     .lipschitz = G,
                     .convex = phi_.convex};
  }

  std::optional<Optimum> optimum(const Rows& rows, const Domain& domain,
                                 const Interruption& interruption) const override {
    if (!phi_.convex || (!domain.constrained() && l2_ == 0)) return {};
    Eigen::MatrixXd signed_rows(rows.size(), parameters());
    for (Eigen::Index row = 0; row < signed_rows.rows(); ++row) {
      signed_rows.row(row) = c_ * rows.y(row) * inputs(sample_of(rows, row));
    }
    const auto risk = [&](const Vector& theta, double smoothing) {
      interruption();
      return linearise(signed_rows, theta, smoothing);
    };
    return minimise(risk, parameters(), domain, l2_);
  }

 private:
  /// x, followed by a 1 if there is an intercept.
  Vector inputs(const Vector& z) const {
    Vector x = z.head(parameters());
    if (intercept_) x[d_] = 1;
    return x;
  }

  // The hinge lies above α(1 − u) for every α in [0, 1]; α = clamp((1 − u)/smoothing) is the slope
  // of Huber's smooth version.
  Linearisation linearise(const Eigen::MatrixXd& signed_rows, const Vector& theta,
                          double smoothing) const {
    const Vector margins = signed_rows * theta;
    const double penalty = l2_ / 2 * theta.squaredNorm();
    const double value = margins.unaryExpr(phi_.value).mean() + penalty;
    double below = value;
    Vector slopes;
    if (std::isnan(phi_.largest_curvature)) {
      slopes = -((1 - margins.array()) / smoothing).max(0).min(1);
      below = (slopes.array() * (margins.array() - 1)).mean() + penalty;
    } else {
      slopes = margins.unaryExpr(phi_.slope);
    }
    const Vector sum = signed_rows.transpose() * slopes;
    return {value, below, sum / static_cast<double>(margins.size()) + l2_ * theta};
  }

  MarginLoss phi_;
  double c_;
  double l2_;
  bool intercept_;
  Movers movers_;
  Eigen::Index d_;
  double largest_row_ = 0;
  double largest_entry_ = 0;
};

}  // namespace

ProblemKind linear_problem() {
  return describe<Linear>("linear", "a linear classifier whose rows move by −εθ");
}

}  // namespace perfsweep::problems
