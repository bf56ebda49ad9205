// `fit` and `verify` on files that the program has run.
#include <gmock/gmock.h>
#include <hdf5_hl.h>

#include <nlohmann/json.hpp>

#include "support/program.hpp"

namespace perfsweep::testing {
namespace {

using ::testing::HasSubstr;
using Json = nlohmann::json;

class FindingsTest : public ::testing::Test {
 protected:
  /// Runs a shipped job with each of `changes` as a --set.
  void run_job(const std::string& name, const Words& changes) {
    run_spec(PERFSWEEP_SOURCE_DIR "/jobs/" + name + ".toml", changes);
  }
  void run_spec(const std::string& spec, const Words& changes = {}) {
    Words command = {"run", spec, "-o", file_};
    for (const std::string& change : changes) command = command + Words{"--set", change};
    const Ending ending = perfsweep(command);
    ASSERT_EQ(ending.status, 0) << ending.err;
  }
  Json fit(const std::string& metric = "sps_mean") const {
    return Json::parse(perfsweep({"fit", file_, "--json", "--metric", metric}).out);
  }
  Json claim(const std::string& name, const Words& more = {}) const {
    const Ending ending = perfsweep(Words{"verify", file_, "--json", "--claim", name} + more);
    Json found = Json::parse(ending.out).at("claims").at(0);
    EXPECT_EQ(ending.status, found["verdict"] == "violated" ? 1 : 0);
    return found;
  }
  void expect_tight(const std::string& name) const {
    const Json found = claim(name);
    EXPECT_EQ(found["verdict"], "holds") << found["reason"];
    EXPECT_GT(found["worst_ratio"], 0.05);
  }
  /// Multiplies a variable in the file, as if the method or the problem had reported it wrongly.
  void falsify(const char* variable, double factor) const {
    const hid_t file = H5Fopen(file_.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t data = H5Dopen2(file, variable, H5P_DEFAULT);
    std::vector<double> values(H5Dget_storage_size(data) / sizeof(double));
    EXPECT_GE(H5LTread_dataset_double(file, variable, values.data()), 0);
    for (double& value : values) value *= factor;
    EXPECT_GE(H5Dwrite(data, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0);
    H5Dclose(data);
    H5Fclose(file);
  }

  Scratch scratch_;
  std::string file_ = scratch_ / "result.h5";
};

double value_of(const Json& estimate) { return estimate.at("value"); }

TEST_F(FindingsTest, AConstrainedRunsFloorIsNotCalledABias) {
  run_job("mirror", {"grid.seeds=2", "grid.dimension=4", "grid.T=[10, 100, 1000]"});
  EXPECT_THAT(fit()["rates"][0]["sentence"].get<std::string>(), HasSubstr("It is no bias"));
}

TEST_F(FindingsTest, TheRingHasAFloorOfEpsilonSquaredAtEveryK) {
  run_job("ring", {"grid.seeds=8", "grid.epsilon=[0.2, 0.4]", "grid.K=[1, 2, 4]",
                   "grid.T=[100, 300, 1e3, 3e3, 1e4, 3e4]"});
  const Json found = fit();
  ASSERT_EQ(found["rates"].size(), 12);
  for (const Json& rate : found["rates"]) {
    const double epsilon = rate["at"]["epsilon"];
    EXPECT_EQ(rate["floor_found"], true) << rate["sentence"];
    EXPECT_NEAR(value_of(rate["floor"]) / (epsilon * epsilon), 1, 0.05);
  }
  ASSERT_EQ(found["floors"].size(), 6);
  for (const Json& floor : found["floors"]) EXPECT_NEAR(value_of(floor["exponent"]), 2, 0.1);
  for (const char* name : {"greedy", "lazy"}) {
    EXPECT_EQ(claim(name)["verdict"], "holds");
    EXPECT_EQ(claim(name)["constants"], "proved");
  }
  EXPECT_EQ(claim("bias-free-limit")["verdict"], "violated");
  EXPECT_EQ(claim("custom", {"--bound", "epsilon^2 / 2 + 1 / sqrt(T)"})["verdict"], "violated");
  EXPECT_THAT(perfsweep({"fit", file_}).out, HasSubstr("A floor is found in 12 of 12 curves"));
  EXPECT_THAT(perfsweep({"verify", file_}).out, HasSubstr("The lazy claim holds"));
}

TEST_F(FindingsTest, OneSeedOfExactGradientsGivesTheFloor) {
  run_job("noiseless",
          {"grid.seeds=1", R"(grid.batch=["full"])", "grid.epsilon=0.2", "grid.T=[1e3, 1e4, 1e5]"});
  const Json rate = fit()["rates"].at(0);
  EXPECT_EQ(rate["at"]["batch"], "full");
  EXPECT_NEAR(value_of(rate["floor"]), 0.04, 1e-4);
  const Json greedy = claim("greedy");
  EXPECT_EQ(greedy["verdict"], "holds");
  EXPECT_DOUBLE_EQ(greedy["cells"][0]["terms"]["bias"], 4 * 0.04);
}

TEST_F(FindingsTest, TheGaussianHasNoFloorEvenWithAThousandSeeds) {
  run_spec(scratch_.write("gaussian.toml", R"(
    problem.kind = "gaussian"
    grid = { seeds = 1000, epsilon = [0, 0.5], T = [30, 100, 300, 1e3, 3e3, 1e4] })"));
  const Json found = fit();
  ASSERT_EQ(found["rates"].size(), 2);
  for (const Json& rate : found["rates"]) {
    EXPECT_EQ(rate["regime"], "asymptotic");
    EXPECT_EQ(rate["floor_found"], false);
    EXPECT_NEAR(value_of(rate["exponent"]), 0.5, 0.03);
  }
}

TEST_F(FindingsTest, ThePapersProblemHasNoFloor) {
  run_job("synthetic-greedy", {"grid.seeds=8", "grid.T=[1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6]"});
  const Json found = fit();
  ASSERT_EQ(found["rates"].size(), 4);
  for (const Json& rate : found["rates"]) {
    EXPECT_EQ(rate["floor_found"], false);
    EXPECT_GT(rate["floor_upper_limit"], 0);
  }
  EXPECT_TRUE(found["floors"].empty());
  for (const char* name : {"greedy", "lazy"}) {
    EXPECT_EQ(claim(name)["verdict"], "holds");
    EXPECT_EQ(claim(name)["constants"], "on-a-ball");
  }
}

TEST_F(FindingsTest, ThePapersProblemIsTransientWithStepOne) {
  run_job("synthetic-greedy",
          {"grid.seeds=8", "method.step=1", "grid.T=[1e3, 3e3, 1e4, 3e4, 1e5, 3e5, 1e6]"});
  const Json found = fit();
  ASSERT_EQ(found["rates"].size(), 4);
  for (const Json& rate : found["rates"]) EXPECT_EQ(rate["regime"], "transient") << rate["at"];
}

TEST_F(FindingsTest, ProjectedDescentMeetsItsBoundButNotWithASmallerB) {
  run_job("projected", {"grid.seeds=8", "grid.radius=[1]", "grid.T=[1e3, 3e3, 1e4, 3e4, 1e5]"});
  expect_tight("projected");
  EXPECT_NEAR(value_of(fit("excess_risk")["rates"].at(0)["exponent"]), 0.5, 0.05);
  falsify("B", 0.1);
  falsify("G", 0.1);
  EXPECT_EQ(claim("projected")["verdict"], "violated");
}

TEST_F(FindingsTest, MirrorDescentMeetsItsBoundAndGrowsAsRootLogD) {
  run_job("mirror", {"grid.seeds=8", "grid.dimension=[4, 16, 64]", "grid.T=[1e3, 3e3, 1e4]"});
  expect_tight("mirror");
  const Json found = fit("excess_risk");
  EXPECT_NEAR(value_of(found["rates"].at(0)["exponent"]), 0.5, 0.05);
  ASSERT_EQ(found["scalings"].size(), 6);
  for (const Json& scaling : found["scalings"]) {
    // From d = 4 to 64, √(log d) grows as d^0.2.
    const bool entropy = scaling["at"]["geometry"] == "entropy";
    EXPECT_NEAR(value_of(scaling["exponent"]), entropy ? 0.2 : 0.5, 0.12) << scaling["at"];
  }
}

TEST_F(FindingsTest, MirrorDescentWithATenthOfItsStatedStepIsCaught) {
  run_job("mirror", {"grid.seeds=8", "grid.dimension=[16]", "grid.T=1e3", "method.step=0.1"});
  EXPECT_EQ(claim("mirror")["verdict"], "holds");
  falsify("gamma", 10);
  EXPECT_EQ(claim("mirror")["verdict"], "violated");
}

TEST_F(FindingsTest, TwinsStayWithinOneOverMButNotWithASmallerLipschitzConstant) {
  run_job("stability", {"grid.seeds=60", "grid.rows=[25, 100, 400]", "grid.T=1000"});
  expect_tight("stability");
  const Json found = fit("twin_distance");
  EXPECT_NEAR(value_of(found["scalings"].at(0)["exponent"]), -1, 0.15);
  const Json stopping = found["stability"].at(0)["stopping"];
  EXPECT_EQ(stopping["reached"], true);
  EXPECT_GT(stopping["from_bounds"], 0);
  falsify("lipschitz", 0.05);
  EXPECT_EQ(claim("stability")["verdict"], "violated");
}

TEST_F(FindingsTest, DivergenceIsReportedAndBadNamesAreRefused) {
  run_job("rrm", {"grid.seeds=5", "grid.epsilon=1.5", "grid.K=100"});
  EXPECT_EQ(fit()["counts"]["diverged"], 5);
  EXPECT_THAT(claim("lazy")["reason"].get<std::string>(), HasSubstr("diverged"));
  const std::vector<std::pair<Words, std::string>> refused = {
      {{"fit", file_, "--metric", "rsik"}, "did you mean \"risk\""},
      {{"fit", file_, "--metric", "theta"}, "is a vector"},
      {{"verify", file_, "--claim", "lasy"}, "did you mean \"lazy\""},
      {{"verify", file_, "--bound", "sigma_0"}, "did you mean \"sigma0\""},
      {{"verify", file_, "--metric", "risk"}, "needs --bound"}};
  for (const auto& [arguments, message] : refused) {
    const Ending ending = perfsweep(arguments);
    EXPECT_EQ(ending.status, 2) << message;
    EXPECT_THAT(ending.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace perfsweep::testing
