#include <gtest/gtest.h>

#include <cmath>

#include "problems/registry.hpp"
#include "problems/self_check.hpp"
#include "problems/vectors.hpp"
#include "rules/mirror_step.hpp"

namespace perfsweep::problems {
namespace {

using Geometry = Domain::Geometry;

Rows random_rows(std::size_t count, std::size_t features) {
  Rows rows(count, features);
  Random random(1, Purpose::features);
  for (std::size_t row = 0; row < count; ++row) {
    for (double& x : rows.x(row)) x = random.normal();
    rows.y(row) = rows.x(row)[0] + random.normal() > 0 ? 1 : -1;
  }
  return rows;
}

struct Instance {
  Instance(const ProblemKind& kind, const Settings::Map& changes, Rows data = random_rows(40, 3))
      : rows(std::move(data)) {
    Settings::Map values = changes;
    for (const Key& key : kind.keys) values.emplace(key.name, key.fallback);
    settings = Settings(values);
    std::vector<double> moving(rows.features(), 1);
    if (moving.size() > 1) moving[1] = 0;
    model = kind.make({settings, rows, moving});
  }
  SelfCheck check(double epsilon) const {
    Random random(0, Purpose::start);
    return self_check(*model, rows, model->start(random), {}, epsilon);
  }
  const Classifier& classifier() const { return dynamic_cast<const Classifier&>(*model); }

  Rows rows;
  Settings settings;
  std::unique_ptr<Model> model;
};

TEST(EveryProblem, GradientsMatchFiniteDifferencesAndSamplersTheirExpectation) {
  for (const ProblemKind& kind : built_in_problems()) {
    std::vector<Settings::Map> choices = {{{"l2", 0.1}, {"c", 0.7}}};
    for (const Key& key : kind.keys) {
      if (key.type == Key::Type::flag) choices.push_back({{key.name, true}, {"l2", 0.1}});
      for (const std::string& word : key.words) choices.push_back({{key.name, word}});
    }
    for (const Settings::Map& choice : choices) {
      const SelfCheck check = Instance(kind, choice).check(0.3);
      EXPECT_TRUE(check.passed()) << kind.name << " " << choice.begin()->first << ": "
                                  << check.gradient_error << " "
                                  << check.sampler_deviation.value_or(0);
      EXPECT_EQ(check.sampler_deviation.has_value(), !kind.uses_data) << kind.name;
    }
  }
}

struct Faulty : Problem {
  double slope = 1, offset = 0;
  Eigen::Index parameters() const override { return 1; }
  double loss(const Vector& theta, const Vector& z) const override { return theta.dot(z); }
  Vector gradient(const Vector& /*theta*/, const Vector& z) const override { return slope * z; }
  Vector sample(const Deployment& /*deployed*/, Random& random) const override {
    return Vector::Constant(1, 1 + offset + random.normal());
  }
  std::optional<Expectation> expectation(const Vector& theta,
                                         const Deployment& /*deployed*/) const override {
    return Expectation{theta[0], Vector::Ones(1)};
  }
};

TEST(SelfCheck, CatchesAWrongGradientAndAWrongSampler) {
  Faulty problem;
  const auto check = [&problem] { return self_check(problem, {}, Vector::Ones(1), {}, 0); };
  EXPECT_TRUE(check().passed());
  problem.offset = 0.05;
  EXPECT_GT(check().sampler_deviation, SelfCheck::sampler_tolerance);
  problem.slope = 1.001;
  EXPECT_GT(check().gradient_error, SelfCheck::gradient_tolerance);
  problem.slope = not_a_number;
  EXPECT_FALSE(check().passed());
}

TEST(Linear, OnlyTheChosenRowsAndFeaturesMove) {
  const Instance linear(linear_problem(), {{"movers", "positive"}, {"intercept", true}});
  const Vector theta = Eigen::Vector4d(1, 2, 3, 4);
  EXPECT_EQ(linear.classifier().respond({theta, 0.5}, Eigen::Vector4d(1, 1, 1, 1)),
            Eigen::Vector4d(0.5, 1, -0.5, 1));
  EXPECT_EQ(linear.classifier().respond({theta, 0.5}, Eigen::Vector4d(1, 1, 1, -1)),
            Eigen::Vector4d(1, 1, 1, -1));
}

TEST(Network, ThetaListsRowMajorWeightsThenBiases) {
  const Instance network(network_problem(), {{"hidden", std::vector{2.0}}});
  const Vector theta = Vector::LinSpaced(11, 0.1, 1.1);
  const double first = std::tanh(0.1 * 1 - 0.3 * 2 + 0.5 * 0.5 + 0.7);
  const double second = std::tanh(0.2 * 1 - 0.4 * 2 + 0.6 * 0.5 + 0.8);
  EXPECT_NEAR(network.classifier().score(theta, Eigen::Vector4d(1, -2, 0.5, 1)),
              0.9 * first + second + 1.1, 1e-14);
}

TEST(Network, ARowRespondsDownTheSlopeOfTheOutput) {
  const Instance network(network_problem(),
                         {{"hidden", std::vector{4.0, 3.0}}, {"response_steps", 2.0}});
  Random random(3, Purpose::start);
  const Vector theta = network.model->start(random);
  const auto output = [&](const Vector& z) {
    return 1 / (1 + std::exp(-network.classifier().score(theta, z)));
  };
  const Vector row = sample_of(network.rows, 0);
  Vector expected = row;
  for (int step = 0; step < 2; ++step) {
    const Vector at = expected;
    for (const int feature : {0, 2}) {
      const Vector nudge = 1e-6 * Vector::Unit(4, feature);
      expected[feature] = row[feature] - 3 * (output(at + nudge) - output(at - nudge)) / 2e-6;
    }
  }
  EXPECT_LT((network.classifier().respond({theta, 3}, row) - expected).norm(), 1e-8);
}

TEST(Linear, TheCertifiedOptimumAgreesWithASearchInOneDimension) {
  for (const char* loss : {"logistic", "hinge"}) {
    for (const double radius : {0.3, 5.0}) {
      const Instance linear(linear_problem(), {{"loss", loss}}, random_rows(60, 1));
      const auto risk = [&](double theta) {
        double sum = 0;
        for (std::size_t row = 0; row < 60; ++row) {
          sum += linear.model->loss(Vector::Constant(1, theta), sample_of(linear.rows, row));
        }
        return sum / 60;
      };
      double low = -radius;
      double high = radius;
      for (int round = 0; round < 80; ++round) {
        const double third = (high - low) / 3;
        risk(low + third) < risk(high - third) ? high -= third : low += third;
      }
      const Optimum optimum =
          linear.classifier().optimum(linear.rows, {Geometry::ball, radius}, [] {}).value();
      EXPECT_LE(optimum.gap, 1e-8) << loss;
      EXPECT_GE(optimum.risk, risk(low) - 1e-12) << loss;
      EXPECT_LE(optimum.risk - optimum.gap, risk(low) + 1e-12) << loss;
    }
  }
}

bool feasible(const Domain& domain, const Vector& theta) {
  return domain.on_simplex() ? theta.minCoeff() >= 0 && std::abs(theta.sum() - 1) < 1e-12
                             : theta.norm() <= domain.radius * (1 + 1e-14);
}

TEST(Projection, IsFeasibleIdempotentNonExpansiveAndNearest) {
  Random random(7, Purpose::check);
  for (int trial = 0; trial < 400; ++trial) {
    const Domain domain = trial % 2 == 0 ? Domain{Geometry::ball, 3 * random.uniform()}
                                         : Domain{Geometry::simplex, 1};
    const auto project = [&domain](Vector theta) {
      domain.project(span_of(theta));
      return theta;
    };
    const Eigen::Index size = 1 + random.below(30);
    const double scale = std::exp(3 * random.normal());
    const Vector a = scale * normal_vector(size, random);
    const Vector b = scale * normal_vector(size, random);
    ASSERT_TRUE(feasible(domain, project(a)));
    ASSERT_TRUE(feasible(domain, project(1e200 * a)));
    ASSERT_LT((project(project(a)) - project(a)).norm(), 1e-14);
    ASSERT_LE((project(a) - project(b)).norm(), (a - b).norm() + 1e-14);
    ASSERT_LE((a - project(a)).dot(project(b) - project(a)), 1e-12 * (1 + scale));
  }
}

TEST(EntropyStep, StaysOnTheSimplexHoweverLarge) {
  Random random(8, Purpose::check);
  Vector theta = Vector::Constant(7, 1.0 / 7);
  for (int step = 0; step < 300; ++step) {
    theta = rules::entropy_step(theta, normal_vector(7, random), std::exp(8 * random.normal()));
    ASSERT_TRUE(feasible({Geometry::entropy, 1}, theta)) << theta.transpose();
  }
}

TEST(Random, RowDrawsAreTheWordsOfTheStreamWhereverTheyStart) {
  std::vector<std::uint32_t> rows(9);
  draw_rows(5, 3, 1000, rows);
  for (std::uint64_t draw = 3; draw < 12; ++draw) {
    Random random(5, Purpose::row, draw / 4);
    for (std::uint64_t skipped = 0; skipped < draw % 4; ++skipped) random.bits();
    EXPECT_EQ(rows[draw - 3], random.below(1000));
  }
  // The first word of Philox4x32-10's published answer for a zero key and counter.
  EXPECT_EQ(Random(0, Purpose::start).bits(), 0x6627e8d5);
}

}  // namespace
}  // namespace perfsweep::problems
