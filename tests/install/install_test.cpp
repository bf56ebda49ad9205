#include <gtest/gtest.h>

#include <filesystem>

#include "store/reader.hpp"
#include "support/final_values.hpp"
#include "support/program.hpp"

namespace perfsweep::testing {
namespace {

namespace fs = std::filesystem;

::testing::AssertionResult succeeds(const Words& command) {
  const Ending ending = Process(command).wait();
  if (ending.status == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << ending.out << ending.err;
}

// The commands are those of docs/own-problem.md.
TEST(Install, AMovedPrefixBuildsAndSweepsTheExample) {
  const Scratch scratch;
  ASSERT_TRUE(succeeds(
      {PERFSWEEP_CMAKE, "--install", PERFSWEEP_BINARY_DIR, "--prefix", scratch / "first"}));
  const std::string prefix = scratch / "moved prefix";
  fs::rename(scratch / "first", prefix);
  EXPECT_TRUE(fs::exists(prefix + "/share/doc/perfsweep/docs/own-problem.md"));
  EXPECT_NE(bytes_of(prefix + "/share/doc/perfsweep/licenses/hdf5.txt").find("The HDF Group"),
            std::string::npos);
  for (const auto& file : fs::recursive_directory_iterator(prefix)) {
    if (file.path().extension() != ".cmake") continue;
    EXPECT_EQ(bytes_of(file.path()).find(PERFSWEEP_SOURCE_DIR "/include"), std::string::npos)
        << file;
  }

  const std::string coin = scratch / "coin";
  fs::copy(prefix + "/share/perfsweep/jobs/coin", coin);
  ASSERT_TRUE(
      succeeds({PERFSWEEP_CMAKE, "-S", coin, "-B", coin + "/build", "-G", PERFSWEEP_GENERATOR,
                std::string("-DCMAKE_CXX_COMPILER=") + PERFSWEEP_COMPILER,
                "-DCMAKE_PREFIX_PATH=" + prefix}));
  ASSERT_TRUE(succeeds({PERFSWEEP_CMAKE, "--build", coin + "/build"}));

  const std::string program = prefix + "/bin/perfsweep";
  const std::string file = scratch / "coin.h5";
  EXPECT_TRUE(succeeds({program, "check", coin + "/coin.toml"}));
  Words on_two_ranks = perfsweep_command({}, 2);
  on_two_ranks.back() = program;
  ASSERT_TRUE(succeeds(on_two_ranks + Words{"run", coin + "/coin.toml", "-o", file}));
  EXPECT_TRUE(succeeds({program, "fit", file}));
  EXPECT_TRUE(succeeds({program, "plan", prefix + "/share/perfsweep/jobs/spam-greedy.toml"}));

  const store::ResultReader reader(file);
  const Grid& grid = reader.experiment().grid;
  const auto theta = final_values(reader, "theta");
  const auto distance = final_values(reader, "distance");
  ASSERT_EQ(theta.size(), grid.runs());
  ASSERT_EQ(distance.size(), grid.runs());
  std::vector<double> mean(grid.epsilon.size());
  for (std::size_t run = 0; run < grid.runs(); ++run) {
    const Place at = grid.place_of(run);
    const double error = theta[run] - 0.2 / (1 - grid.epsilon[at.epsilon]);
    EXPECT_NEAR(distance[run], error * error, 1e-12);
    if (grid.T[at.T] == 100'000) mean[at.epsilon] += theta[run] / grid.seeds.size();
  }
  // At the stable point, Var θ ≈ γ(¼ − θ²)/(1 − ε) ≤ 4e-4, so 16 seeds have an error of 0.005.
  EXPECT_NEAR(mean.at(0), 0.2, 0.02);
  EXPECT_NEAR(mean.at(1), 0.25, 0.02);
  EXPECT_NEAR(mean.at(2), 0.4, 0.02);
}

}  // namespace
}  // namespace perfsweep::testing
