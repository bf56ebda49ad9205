#include <fcntl.h>
#include <sys/file.h>

#include "cli/sweep_fixture.hpp"
#include "store/file.hpp"

namespace perfsweep::testing {
namespace {

using Extension = SweepTest;

TEST_F(Extension, ReusesEveryRunHoweverItsValuesAreSpelled) {
  run({"grid.epsilon={from=0.1,to=0.5,count=3}", "method.batch=2"});
  const Words larger = {"grid.epsilon=[0.5,0,0.3,0.1]", "grid.T=[1e2,30]", "grid.seeds=[2,1,0]",
                        "grid.batch=[2,1]"};
  EXPECT_THAT(run(larger, 2).err, HasSubstr("42 runs to do, 6 finished before"));
  EXPECT_EQ(finished_runs(file), undisturbed(larger));
}

TEST_F(Extension, LeavesCellsThatNoSpecAskedForNotRequested) {
  run({});
  run({"grid.T=7", "grid.K=2"});
  EXPECT_EQ(count_status(file, Status::done), 4);
  EXPECT_EQ(count_status(file, Status::not_requested), 4);
  EXPECT_THAT(run({"grid.T=7"}).err, Not(HasSubstr("extending")));
  EXPECT_EQ(count_status(file, Status::done), 6);
}

TEST_F(Extension, RefusesOtherSettingsOrDataByName) {
  const Words changes = {"problem.kind=linear", "data.file=data.csv", "data.test_fraction=0"};
  scratch.write("data.csv", "1,2,0\n2,1,1\n3,5,0\n");
  ASSERT_EQ(run(changes).status, 0);
  const std::string before = bytes_of(file);
  const Ending step = run(changes + Words{"method.step=2"});
  EXPECT_EQ(step.status, 2);
  EXPECT_THAT(step.err, HasSubstr("step is 2 in the spec, but 1 in"));
  scratch.write("moved.csv", "1;2;0\r\n2;1;1\r\n3;5;0\r\n");
  EXPECT_EQ(run(changes + Words{"data.file=moved.csv"}).status, 0);
  scratch.write("data.csv", "1,2,0\n2,1,1\n3,6,0\n");
  EXPECT_THAT(run(changes).err, HasSubstr("the data (file)"));
  EXPECT_TRUE(bytes_of(file) == before);
}

TEST_F(Extension, TakesColumnsAndClassesHoweverTheyAreSpelled) {
  const Words changes = {"problem.kind=linear", "data.file=data.csv", "data.test_fraction=0"};
  scratch.write("data.csv", "a,b,y\n1,2,no\n2,1,yes\n3,5,no\n");
  ASSERT_EQ(run(changes + Words{"data.positive=yes", "problem.features=[1,2]"}).status, 0);
  const Words respelled = changes + Words{"data.positive=Yes", "problem.features=[2,1]"};
  EXPECT_THAT(run(respelled).err, HasSubstr("nothing to do"));
  EXPECT_EQ(run(respelled + Words{"grid.label=[y,3]"}).status, 0);
  EXPECT_EQ(run(respelled + Words{"data.label=3"}).status, 0);
  scratch.write("data.csv", "b,a,y\n1,2,no\n2,1,yes\n3,5,no\n");
  EXPECT_THAT(run(respelled + Words{"data.label=y"}).err, HasSubstr("the data (file)"));
}

TEST_F(Extension, KeepsTheFilesKernelOrWarnsAndRecordsTheChange) {
  run({"problem.kind=linear"}, 0, {"--kernel", "portable"});
  EXPECT_THAT(run({"problem.kind=linear", "grid.seeds=3"}).err, HasSubstr("kernel: portable"));

  // As if the file had been begun on a processor of another family.
#ifdef __x86_64__
  const std::string foreign = R"("kernel":"neon"    )";
#else
  const std::string foreign = R"("kernel":"avx2"    )";
#endif
  std::string bytes = bytes_of(file);
  scratch.write("out.h5",
                bytes.replace(bytes.find(R"("kernel":"portable")"), foreign.size(), foreign));
  EXPECT_THAT(run({"problem.kind=linear", "grid.seeds=4"}).err,
              HasSubstr("each run's kernel is recorded"));
  EXPECT_THAT(store::ResultReader(file).kernels(),
              ::testing::ElementsAre(1, 1, 1, ::testing::Gt(1)));
}

TEST_F(Extension, IsNotBlockedByAnOpenReader) {
  run({"grid.K=[1,2]", "grid.where=K == 1"});
  const store::File reader(file, O_RDONLY);
  ASSERT_EQ(flock(reader.descriptor(), LOCK_SH), 0);  // as HDF5 does for h5py
  EXPECT_EQ(run({"grid.K=2"}).status, 0);
  EXPECT_EQ(run({"grid.K=3"}).status, 0);
  EXPECT_EQ(count_status(file, Status::done), 6);
}

TEST_F(Extension, MergeJoinsPartsAndRefusesAnotherExperiment) {
  perfsweep(run_words({"grid.seeds=[0,1,2]"}, scratch / "a.h5"));
  perfsweep(run_words({"grid.seeds=[2,3]"}, scratch / "b.h5"));
  perfsweep(run_words({"problem.mu=2"}, scratch / "other.h5"));
  run({"grid.seeds=[4]"});
  const Ending refused = perfsweep({"merge", scratch / "a.h5", scratch / "other.h5", "-o", file});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("mu is 2"));
  EXPECT_EQ(perfsweep({"merge", scratch / "a.h5", scratch / "b.h5", "-o", file}).status, 0);
  EXPECT_EQ(finished_runs(file), undisturbed({"grid.seeds=5"}));
}

// Written by the first release: gaussian with exact gradients and a constant step of 0.5.
TEST_F(Extension, AFileOfFormat1OpensWholeAndGoesOn) {
  std::filesystem::copy_file(PERFSWEEP_SOURCE_DIR "/tests/store/format-1.h5", file);
  const Words changes = {"method.schedule=constant", "method.step=0.5", "grid.batch=[1,full]",
                         "grid.T=4", "record.checkpoints=5"};
  const auto before = finished_runs(file);
  EXPECT_EQ(before.size(), 4);
  EXPECT_EQ(final_values("sps_mean").at(3), (1 + 0.25 + 0.0625 + 0.015625) / 4);
  EXPECT_EQ(store::ResultReader(file).launches().size(), 1);
  EXPECT_THAT(run(changes + Words{"grid.seeds=3"}).err,
              HasSubstr("2 runs to do, 4 finished before"));
  EXPECT_EQ(final_values("sps_mean").at(4), final_values("sps_mean").at(5));
}

}  // namespace
}  // namespace perfsweep::testing
