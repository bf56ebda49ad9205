#include <Eigen/QR>
#include <algorithm>

#include "rules/registry.hpp"

namespace perfsweep::rules {
namespace {

/// Performative gradient descent, after Izzo, Ying and Zou (ICML 2021). It takes z for Gaussian
/// with a mean f(θ′), and learns the Jacobian A of f from the last pairs (θ, the batch's mean f̂):
///   A = Δf · pinv(Δθ),   θ ← θ − γ(g + Aᵀs),   sⱼ = cov(ℓ, zⱼ)/var(zⱼ) over the batch.
/// The columns of Δθ and Δf are past values less the current one. The first d steps are plain SGD.
class PerfGd : public Rule {
 public:
  static std::vector<Key> keys() {
    return {Key::whole("history", 25, "the past deployments that the shift is learnt from")
                .at_least(1)
                .at_most(1e4)};
  }
  explicit PerfGd(RuleContext& context)
      : history_(context.settings.whole("history")),
        past_thetas_(context.state("past_thetas", context.start.size() * history_)),
        past_means_(context.state("past_means", context.sample_size * history_)),
        g_(context.vector()),
        z_(context.sample_size, context.bundle),
        loss_(context.number()) {}

  Demands demands() const override {
    return {.samples = 2, .deploys_every_step = true, .runs_alone = true, .gradients_per_step = 3};
  }

  void step(const Step& step) override {
    const auto [mean, s] = look_at_batch(step);
    const Eigen::VectorXd theta = step.theta.copy_of_run(0);
    // The state holds the past pairs as the columns of two matrices, which are written in turn.
    Eigen::MatrixXd thetas = past_thetas_.copy_of_run(0).reshaped(theta.size(), history_);
    Eigen::MatrixXd means = past_means_.copy_of_run(0).reshaped(mean.size(), history_);
    step.oracle.gradient(step.here(), g_);
    if (step.n > theta.size()) {
      const Eigen::Index known = std::min(step.n - 1, history_);
      const Eigen::MatrixXd theta_differences =
          (thetas.leftCols(known).colwise() - theta).transpose();
      const Eigen::MatrixXd mean_differences = (means.leftCols(known).colwise() - mean).transpose();
      // Aᵀs = pinv(Δθᵀ) Δfᵀs, which is the shortest solution of a least-squares problem.
      const Eigen::VectorXd right_side = mean_differences * s;
      const Eigen::VectorXd correction =
          theta_differences.completeOrthogonalDecomposition().solve(right_side);
      g_.of_run(0) += correction;
    }
    thetas.col((step.n - 1) % history_) = theta;
    means.col((step.n - 1) % history_) = mean;
    past_thetas_.of_run(0) = thetas.reshaped();
    past_means_.of_run(0) = means.reshaped();
    descend(step, g_);
  }

 private:
  /// f̂ and s, by Welford's updates, in which a constant zⱼ has a variance of exactly 0.
  std::pair<Eigen::VectorXd, Eigen::VectorXd> look_at_batch(const Step& step) {
    Eigen::ArrayXd mean = Eigen::ArrayXd::Zero(static_cast<Eigen::Index>(z_.size()));
    Eigen::ArrayXd variance = mean;
    Eigen::ArrayXd covariance = mean;
    double mean_loss = 0;
    for (std::size_t i = 0; i < step.oracle.batch_size(); ++i) {
      step.oracle.sample(step.here(), i, z_, loss_);
      const Eigen::ArrayXd z = z_.copy_of_run(0);
      const Eigen::ArrayXd deviation = z - mean;
      const auto count = static_cast<double>(i + 1);
      mean += deviation / count;
      mean_loss += (loss_[0] - mean_loss) / count;
      variance += deviation * (z - mean);
      covariance += deviation * (loss_[0] - mean_loss);
    }
    return {mean, (variance > 0).select(covariance / variance, 0)};
  }

  std::int64_t history_;
  Array &past_thetas_, &past_means_;
  Array g_, z_;
  PerRun loss_;
};

}  // namespace

RuleKind perfgd_rule() {
  return describe_rule<PerfGd>("perfgd",
                               "seeks the performative optimum by learning how the data shift");
}

}  // namespace perfsweep::rules
