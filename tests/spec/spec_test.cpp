#include "spec/spec.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "core/checkpoints.hpp"
#include "descent/engine.hpp"
#include "perfsweep/random.hpp"
#include "spec/experiment_json.hpp"
#include "spec/extension.hpp"
#include "spec/values.hpp"

namespace perfsweep::spec {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Changes = std::vector<std::string>;

constexpr const char* linear_spec = "[problem]\nkind = \"linear\"\n[grid]\nT = 10\n";

Spec spec_of(const std::string& more, const Changes& changes = {}) {
  return parse_spec(linear_spec + more, "s.toml", changes);
}

std::string refusal(const std::string& text, const Changes& changes = {}) {
  try {
    const Spec spec = parse_spec(text, "s.toml", changes);
    descent::Engine(spec.experiment, spec.inputs, Target::reference).survey(spec);
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Axes, AreSortedAndFreeOfDuplicatesHoweverTheyAreSpelled) {
  const Grid grid =
      spec_of(
          "epsilon = [2e-7, 0.30000000000000004, 1e-7, 0.3, -0.0]\nseeds = [5, 2, 5]\n"
          "K = { from = 1, to = 10, count = 8, scale = \"log\" }\nbatch = [\"full\", 1e3, 1000]")
          .experiment.grid;
  EXPECT_THAT(grid.epsilon, ElementsAre(0, 1e-7, 2e-7, 0.3));
  EXPECT_THAT(grid.seeds, ElementsAre(2, 5));
  EXPECT_THAT(grid.K, ElementsAre(1, 2, 3, 4, 5, 7, 10));
  EXPECT_THAT(grid.extra.at(0).values, ElementsAre(Value(1000.0), Value(infinity)));
  EXPECT_THAT(spec_of("epsilon = { from = 0.1, to = 0.7, count = 4 }").experiment.grid.epsilon,
              ElementsAre(0.1, 0.3, 0.5, 0.7));
  EXPECT_THAT(spec_of("seeds = { from = 4, to = 6 }").experiment.grid.seeds, ElementsAre(4, 5, 6));
}

TEST(Axes, ARangeMayHaveAStep) {
  const auto epsilon = [](const std::string& range) {
    return spec_of("epsilon = " + range).experiment.grid.epsilon;
  };
  EXPECT_THAT(epsilon("{ from = 0, to = 0.3, step = 0.1 }"), ElementsAre(0, 0.1, 0.2, 0.3));
  EXPECT_THAT(epsilon("{ from = 1, to = 0.1, step = 0.4 }"), ElementsAre(0.2, 0.6, 1));
  EXPECT_THAT(spec_of("seeds = { from = 3, to = 12, step = 4 }").experiment.grid.seeds,
              ElementsAre(3, 7, 11));
  EXPECT_THAT(spec_of("seeds = { from = 3, to = 3, step = 4 }").experiment.grid.seeds,
              ElementsAre(3));
}

TEST(Axes, TheLengthOfARangeIsNeverOverestimated) {
  const Key key = Key::whole("T", 0, "");
  Random random(1, Purpose::check);
  for (int trial = 0; trial < 300; ++trial) {
    const std::string text = "[grid]\nT = { from = " + std::to_string(1 + random.below(30)) +
                             ", to = " + std::to_string(1 + random.below(2000)) +
                             ", count = " + std::to_string(2 + random.below(300)) +
                             (trial % 4 == 0 ? " }" : ", scale = 'log' }");
    const Document document(text, "s.toml", {});
    const double length = read_axis(document.entries()[0], key).size();
    EXPECT_LE(least_axis_length(document.entries()[0], key), length) << text;
    EXPECT_GE(least_axis_length(document.entries()[0], key), length - 3) << text;
  }
}

TEST(Spec, LetterCaseAndWindowsLineEndsChangeNothing) {
  const Spec typed = parse_spec(
      "\xef\xbb\xbf[Problem]\r\nKind = \"Linear\"\r\nLOSS = \"Hinge\"\r\n[GRID]\r\nt = 1e1\r\n",
      "s.toml", {});
  EXPECT_EQ(to_json(typed.experiment), to_json(spec_of("", {"problem.loss=hinge"}).experiment));
}

TEST(Spec, SetReplacesAKeyWhereverItStood) {
  const Experiment experiment =
      spec_of("batch = [1, 2]\n[method]\nstep = 3", {"method.batch=full", "grid.step=[1,2]",
                                                     "grid.loss=[hinge, logistic]", "data.seed=4"})
          .experiment;
  EXPECT_THAT(spec_of("", {"grid.T={from=1, to=100, count=3, scale=log}"}).experiment.grid.T,
              ElementsAre(1, 10, 100));
  EXPECT_EQ(experiment.fixed.number("batch"), infinity);
  EXPECT_EQ(experiment.fixed.number("data_seed"), 4);
  EXPECT_FALSE(experiment.fixed.has("step"));
  EXPECT_EQ(experiment.settings(1).word("loss"), "hinge");
  EXPECT_EQ(experiment.settings(1).number("step"), 2);
}

TEST(Spec, WhereKeepsSomeCells) {
  EXPECT_THAT(spec_of("epsilon = [0.1, 0.2]\nwhere = \"3 * epsilon == 0.3\"").wanted,
              ElementsAre(true, false));
  EXPECT_THAT(spec_of("batch = [1, 'full']\nloss = ['hinge', 'sigmoid']\n"
                      "where = \"batch == 'full' && loss != 'Hinge' && intercept == false\"")
                  .wanted,
              ElementsAre(false, false, false, true));
  EXPECT_THAT(spec_of("K = [1, 4]\nbatch = [4, 16]\nwhere = \"K * batch == 16\"").wanted,
              ElementsAre(false, true, true, false));
  EXPECT_THAT(spec_of("seeds = 3\nwhere = \"seed != 1\"").wanted, ElementsAre(true, false, true));
}

TEST(Spec, RefusalsNameThePlaceAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"epsilom = 1", "s.toml:5: unknown key \"epsilom\" in [grid]; did you mean \"epsilon\"?"},
      {"K = 2.5", "s.toml:5: K must be a whole number from 1 to 1000000000000000, not 2.5"},
      {"epsilon = nan", "s.toml:5: epsilon must be a number of at least 0, not nan"},
      {"epsilon = []", "s.toml:5: epsilon has no values"},
      {"seeds = 0", "s.toml:5: seeds must be"},
      {"seeds = 1e7\nK = { from = 1, to = 100, count = 100 }", "the limit is 100000000"},
      {"K = { from = 1, to = 9, cuont = 3 }", "did you mean \"count\"?"},
      {"epsilon = { from = 0, to = 1, count = 3, scale = \"log\" }", "above 0"},
      {"K = { from = 1, to = 9, step = 0.5 }", "step of K must be a whole number above 0"},
      {"K = { from = 1, to = 9, step = 2, count = 3 }", "neither a count nor a log scale"},
      {"epsilon = [.1, .2]", "write 0.5, not .5"},
      {"[method]\nvelocity = 1", "unknown key \"velocity\" in [method]; valid: "},
      {"[method]\nstep_size = 1", "did you mean \"step\"?"},
      {"loss = \"logistc\"", "s.toml:5: unknown loss \"logistc\"; did you mean \"logistic\"?"},
      {"where = \"K = 1\"", "compare with =="},
      {"where = \"K > 1\"", "keeps no run"},
      {"where = \"bach == 1\"", "did you mean \"batch\"?"},
      {"where = \"5 < T < 50\"", "join comparisons with &&"},
      {"where = \"K == 1 and T > 1\"", "join comparisons with &&"},
      {"where = \"loss == 'sigmod'\"", "did you mean \"sigmoid\"?"},
      {"features = 1", "features belongs under [problem]"},
      {"[methods]", "s.toml:5: unknown table \"methods\"; did you mean \"method\"?"},
      {"[method]\nl2 = 1", "s.toml:6: l2 belongs under [problem]"},
      {"[method]\nstep = \"1\"",
       "s.toml:6: step must be a number above 0, or a formula, not \"1\""},
      {"[method]\nbatch = [1, 2]", "put batch under [grid]"},
      {"batch = 1\n[method]\nbatch = 2", "s.toml:7: batch is also given at s.toml:5"},
      {"[method]\nstep = ", "s.toml:6: not valid TOML"},
      {"[data]\nfile = \"none.csv\"", "s.toml:6: "},
      {"[method]\ninit = [1, 2]", "s.toml:6: init has 2 entries, but θ has 10"},
      {"dimension = 2\n[method]\ngeometry = \"entropy\"\ninit = [0.5, 0.6]",
       "s.toml:8: init is off the simplex"},
      {"dimension = 2\n[method]\nradius = 1\ninit = [1, 1]", "outside the ball"},
      {"[method]\ngeometry = \"entropy\"\nradius = 1", "s.toml:7: radius asks for a ball"},
      {"[method]\nschedule = \"optimal\"", "needs a radius"},
      {"[record]\ntwin = true", "multiple-passes"},
      {"K = 1e15", "K × T × batch"},
      {"[data]\nfile = \"" PERFSWEEP_SOURCE_DIR
       "/jobs/data/spambase.csv\"\nsampling = \"single-pass\"\n[method]\nbatch = 500",
       "longer than the file's 3681 training rows"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(refusal(linear_spec + text), HasSubstr(message));
  EXPECT_THAT(refusal(linear_spec, {"problem.kind=rign"}), HasSubstr("did you mean \"ring\"?"));
  EXPECT_THAT(refusal(linear_spec, {"seeds=3"}), HasSubstr("table.key=VALUE"));
  EXPECT_THAT(
      refusal(linear_spec, {"problem.kind=ring", "problem.sensitivity=tv", "grid.epsilon=0.6"}),
      HasSubstr("--set grid.epsilon=0.6: sensitivity = \"tv\" needs epsilon ≤ 0.5"));
  EXPECT_THAT(refusal(linear_spec, {"problem.features=[]"}), HasSubstr("leave it out"));
  EXPECT_THAT(refusal(""), HasSubstr("needs a kind"));
}

TEST(Spec, ADamagedOneIsReadOrRefusedButNeverCrashes) {
  const std::string sound =
      std::string(linear_spec) +
      "epsilon = { from = 0, to = 1, count = 3 }\nbatch = [1, \"full\"]\nwhere = \"K < 2\"\n";
  Random random(1, Purpose::check);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text = sound;
    for (int change = 0; change < 2; ++change)
      text[random.below(text.size())] = sound[random.below(sound.size())];
    try {
      EXPECT_GT(parse_spec(text, "s.toml", {}).experiment.grid.runs(), 0);
    } catch (const BadInput&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Experiment, SurvivesJson) {
  const Experiment before =
      spec_of("batch = [1, \"full\"]\nintercept = [true, false]\nseeds = [1, 7]\nepsilon = 0.1",
              {"method.init=[0.1]"})
          .experiment;
  const Experiment after = experiment_from_json(to_json(before));
  EXPECT_EQ(after.grid, before.grid);
  EXPECT_EQ(after.fixed, before.fixed);
}

TEST(Extension, KeepsEachRunsSettingsWhenAKeyMovesIntoTheGrid) {
  const Experiment old = spec_of("epsilon = [0.5, 2]\nseeds = 2\n[method]\nbatch = 8").experiment;
  const Experiment whole = unite(old, "a", spec_of("epsilon = 1\nbatch = [1, 16]").experiment, "b");
  EXPECT_EQ(whole.grid.runs(), 3 * 3 * 2);
  const Place at = whole.grid.place_of(RunMap(old, whole)(3));
  EXPECT_EQ(whole.settings(at.variant), old.settings(0));
  EXPECT_EQ(variant_identity(whole, at.variant), variant_identity(old, 0));
  EXPECT_EQ(whole.grid.epsilon[at.epsilon], 2);
  EXPECT_EQ(whole.grid.seeds[at.seed], 1);
  EXPECT_THAT([&] { unite(old, "a", spec_of("").experiment, "b"); },
              ::testing::ThrowsMessage<BadSetting>("batch is 1 in b, but 8 in a"));
}

TEST(Checkpoints, RiseFromZeroToTAndThenRepeat) {
  for (const std::size_t count : {2, 3, 20, 64}) {
    for (std::int64_t T = 1; T < 1'000'000'000'000; T += 1 + T / 20) {
      const std::vector<std::int64_t> times = checkpoint_times(T, count);
      const std::size_t distinct = std::min<std::size_t>(count, T + 1);
      ASSERT_EQ(times[0], 0);
      ASSERT_EQ(times[distinct - 1], T);
      for (std::size_t i = 1; i < count; ++i) ASSERT_EQ(times[i] > times[i - 1], i < distinct) << T;
      const std::vector<double> weights = time_average_weights(times);
      ASSERT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), 1, 1e-12);
    }
  }
}

TEST(Checkpoints, AverageAnyGeometricDecayOrGrowthWithinTwoPercent) {
  for (const std::int64_t T : {10L, 63L, 100L, 10'000L, 1'000'000L, 1'000'000'000L}) {
    const std::vector<std::int64_t> times = checkpoint_times(T, 64);
    const std::vector<double> weights = time_average_weights(times);
    for (int power = 0; power < 200; ++power) {
      const double rate = (power % 2 == 0 ? -1 : 1) * std::pow(0.88, power);
      if (rate * T > 400) continue;  // such a run has diverged
      std::vector<double> g(64);
      for (std::size_t i = 0; i < 64; ++i) g[i] = std::exp(rate * times[i]);
      const double exact = std::expm1(rate * T) / std::expm1(rate) / T;
      EXPECT_NEAR(time_average(times, weights, g) / exact, 1, 0.02) << T << " " << rate;
    }
  }
}

}  // namespace
}  // namespace perfsweep::spec
