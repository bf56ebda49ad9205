#include "cli/sweep_fixture.hpp"

namespace perfsweep::testing {
namespace {

namespace fs = std::filesystem;

class DiskFault : public SweepTest, public ::testing::WithParamInterface<const char*> {
 protected:
  Words faulty(const std::string& fault, int at) const {
    return {"LD_PRELOAD=" FAULTY_DISK, "FAULT=" + fault, "FAULT_AT=" + std::to_string(at),
            "FAULT_DIRECTORY=" + fs::canonical(scratch / "").string() + "/"};
  }

  /// From the files as they are now, makes call 1, 2, … go wrong until the sweep makes no more.
  /// Returns how many faults it tried.
  int try_every_fault(const Words& changes, const Words& flags = {}) {
    const auto expected = undisturbed(changes);
    const bool existed = fs::exists(file);
    const std::string original = bytes_of(file);
    const std::string snapshots = bytes_of(file + ".snapshots");
    const auto before = existed ? finished_runs(file) : decltype(expected){};
    const long long steps_before = steps_done();
    for (int at = 1;; ++at) {
      SCOPED_TRACE("call " + std::to_string(at));
      fs::remove(file);
      if (existed) scratch.write("out.h5", original);
      if (!snapshots.empty()) scratch.write("out.h5.snapshots", snapshots);
      const Ending ending =
          run(changes, 0, flags + Words{"--threads", "1"}, faulty(GetParam(), at));
      if (!fs::remove(scratch / "struck")) return at - 1;

      if (GetParam() == std::string("kill")) {
        EXPECT_EQ(ending.status, 137);
      } else {
        EXPECT_EQ(ending.status, 1) << ending.err;
        EXPECT_THAT(ending.err, ::testing::ContainsRegex("Input/output error|No space left"));
      }
      if (existed || fs::exists(file)) {
        EXPECT_THAT(before, IsSubsetOf(finished_runs(file)));
        EXPECT_THAT(finished_runs(file), IsSubsetOf(expected));
      }
      if (!snapshots.empty()) {
        EXPECT_GE(steps_done(), steps_before);
      }
      EXPECT_EQ(run(changes, 0, {}, faulty("none", 0)).status, 0);
      EXPECT_EQ(finished_runs(file), expected);
      if (HasFailure()) return 0;
    }
  }
};

TEST_P(DiskFault, InCreationOrCommitLosesNothing) {
  EXPECT_GT(try_every_fault({"grid.seeds=1"}), 40);
}

TEST_P(DiskFault, InAnExtensionLosesNothing) {
  run({"grid.seeds=1"});
  EXPECT_GT(try_every_fault({"grid.seeds=2"}), 60);
}

TEST_P(DiskFault, InASnapshotLosesNothing) {
  const Words changes = {"grid.seeds=1", "grid.T=1e7"};
  ASSERT_EQ(run(changes, 0, {"--time-limit", "30ms"}).status, 75);
  EXPECT_GE(try_every_fault(changes, {"--time-limit", "30ms"}), 4);
}

INSTANTIATE_TEST_SUITE_P(Each, DiskFault, ::testing::Values("fail", "full", "kill"));

// A kill leaves the page cache whole, so it cannot show what a power cut would.
TEST_F(DiskFault, AStatusIsWrittenBetweenTwoSyncs) {
  run({"grid.K=[1,2]", "grid.where=K == 1"});
  const std::string log = run({"grid.K=2"}, 0, {}, faulty("trace", 0)).err;
  const std::string status = std::to_string(store::ResultReader(file).addresses().at("status") + 2);
  EXPECT_THAT(log, HasSubstr("disk sync 0\ndisk write " + status + "\ndisk sync 0\n"));
}

TEST_F(DiskFault, AFileSizeLimitGetsAMessageAndKeepsTheFile) {
  run({});
  const std::string before = bytes_of(file);
  const Ending ending = Process(Words{"prlimit", "--fsize=2000000"} +
                                perfsweep_command(run_words({"grid.seeds=5000"}, file)))
                            .wait();
  EXPECT_EQ(ending.status, 1);
  EXPECT_THAT(ending.err, HasSubstr("File too large"));
  EXPECT_TRUE(bytes_of(file) == before);
  EXPECT_FALSE(fs::exists(file + ".partial"));
}

}  // namespace
}  // namespace perfsweep::testing
