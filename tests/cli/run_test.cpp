#include "cli/sweep_fixture.hpp"

namespace perfsweep::testing {
namespace {

namespace fs = std::filesystem;
using Sweep = SweepTest;

TEST_F(Sweep, GivesTheSameBitsOnAnyRanksAndThreads) {
  for (const std::string kind : {"linear", "network", "ring"}) {
    const Words changes = {"problem.kind=" + kind, "grid.seeds=3",    "grid.epsilon=[0,0.3]",
                           "grid.K=[1,3]",         "grid.T=[20,300]", "grid.batch=[1,5]",
                           "record.checkpoints=6"};
    const auto expected = undisturbed(changes);
    ASSERT_EQ(expected.size(), 48);
    for (const auto& [ranks, threads] :
         {std::pair(0, "1"), {0, "3"}, {1, "1"}, {2, "3"}, {4, "1"}}) {
      fs::remove(file);
      ASSERT_EQ(run(changes, ranks, {"--threads", threads}).status, 0);
      EXPECT_EQ(finished_runs(file), expected) << kind << " on " << ranks << " ranks";
    }
  }
}

TEST_F(Sweep, WorksOn32Ranks) {
  const Words changes = {"grid.seeds=300", "grid.T=[10,2000]"};
  EXPECT_THAT(run(changes, 32).err, HasSubstr("ranks: 32"));
  EXPECT_EQ(finished_runs(file), undisturbed(changes));
}

TEST_F(Sweep, LearnsSpambaseOnTheSimdKernel) {
  const std::string job = PERFSWEEP_SOURCE_DIR "/jobs/spam-greedy.toml";
  const Ending ending =
      perfsweep({"run", job, "-o", file, "--set", "grid.epsilon=0", "--set", "grid.seeds=4",
                 "--set", "grid.T=2e4", "--set", "method.step=20"},
                2);
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_THAT(ending.err, HasSubstr("4601 rows"));
  EXPECT_THAT(final_values("test_accuracy"), ::testing::Each(::testing::Gt(0.92)));
  EXPECT_THAT(store::ResultReader(file).kernels(), ::testing::Each(::testing::Gt(0)));
}

TEST_F(Sweep, ASecondOneLeavesAFinishedFileAlone) {
  run({});
  const std::string before = bytes_of(file);
  EXPECT_THAT(run({}, 2).err, HasSubstr("nothing to do"));
  EXPECT_TRUE(bytes_of(file) == before);
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch / ""), {}), 2);
}

TEST_F(Sweep, BadInputGetsOneMessageAndNoFile) {
  for (const auto& [flags, message] : std::vector<std::pair<Words, std::string>>{
           {{"--set", "grid.epsilom=1"}, "did you mean \"epsilon\""},
           {{"--set", "problem.kind=linear", "--set", "data.file=none.csv"}, "cannot read"},
           {{"--kernel", "avx9"}, "not a kernel"},
           {{"--time-limit", "10"}, "with its unit"},
           {{"--bogus"}, "--bogus"}}) {
    const Ending ending = run({}, 3, flags);
    EXPECT_EQ(ending.status, 2) << ending.err;
    EXPECT_EQ(occurrences(ending.err, message), 1) << ending.err;
    EXPECT_EQ(std::distance(fs::directory_iterator(scratch / ""), {}), 1);
  }
  EXPECT_EQ(perfsweep(run_words({}, scratch / "none/out.h5")).status, 2);
}

TEST_F(Sweep, TakesEveryFormOfATimeLimit) {
  for (const char* limit : {"90s", "10m", "1h30m", "2:00:00", "5:00", "1-12:00:00", "1.5 H"}) {
    EXPECT_EQ(run({}, 0, {"--time-limit", limit}).status, 0) << limit;
  }
  for (const char* limit : {"0s", "-5s", "1:2:3:4", "soon", "5x"}) {
    EXPECT_EQ(run({}, 0, {std::string("--time-limit=") + limit}).status, 2) << limit;
  }
}

TEST_F(Sweep, NeverOverwritesAFileThatIsNotOurs) {
  for (const char* contents : {"", "my thesis"}) {
    scratch.write("out.h5", contents);
    EXPECT_EQ(run({}).status, 2);
    EXPECT_EQ(perfsweep({"merge", file, "-o", file}).status, 2);
    EXPECT_EQ(bytes_of(file), contents);
  }
}

TEST_F(Sweep, OnlyTheCoordinatorNeedsTheSpecAndTheData) {
  scratch.write("data.csv", "a,b,y\n1,2,0\n2,1,1\n3,5,0\n4,3,1\n5,7,0\n");
  const Words changes = {"problem.kind=linear", "data.file=data.csv", "grid.seeds=40",
                         "grid.T=2e4"};
  Words arguments = run_words(changes, "out.h5");
  arguments[1] = "spec.toml";
  const Scratch empty;
  const Words program = perfsweep_command(arguments);
  const Words launcher = perfsweep_command({}, 1);
  const Ending ending =
      Process(Words(launcher.begin(), launcher.end() - 1) + Words{"-wdir", scratch / ""} + program +
              Words{":", "-np", "1", "-wdir", empty / ""} + program)
          .wait();
  EXPECT_THAT(ending.err, HasSubstr("ranks: 2"));
  EXPECT_EQ(finished_runs(file), undisturbed(changes));
}

TEST_F(Sweep, RefusesSeparateRankZerosFromSrun) {
  const Ending ending = run({}, 0, {}, {"SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"});
  EXPECT_EQ(ending.status, 2);
  EXPECT_THAT(ending.err, HasSubstr("srun --mpi=pmix"));
  EXPECT_FALSE(fs::exists(file));
  EXPECT_EQ(run({}, 1, {}, {"SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"}).status, 0);
}

TEST_F(Sweep, WarnsWhenThreadsOutnumberTheBoundCores) {
  EXPECT_THAT(run({}, 1, {}, {"OMP_NUM_THREADS=9"}).err, HasSubstr("--bind-to none"));
  EXPECT_THAT(run({"grid.seeds=3"}, 1, {"--threads", "1"}, {"OMP_NUM_THREADS=9"}).err,
              Not(HasSubstr("warning")));
}

TEST_F(Sweep, WarnsAndWorksWithoutLocks) {
  EXPECT_THAT(run({}, 0, {}, {"LD_PRELOAD=" FAULTY_DISK, "FAULT=no-locks"}).err,
              HasSubstr("has no locks"));
  EXPECT_EQ(count_status(file, Status::done), 2);
}

TEST_F(Sweep, StatusAndExportCountEveryRun) {
  ASSERT_EQ(run({"method.schedule=constant", "method.batch=full", "grid.epsilon=[0,0.5,1e3]",
                 "grid.where=epsilon != 0.5"})
                .status,
            0);
  const std::string status = perfsweep({"status", file, "--json"}).out;
  for (const char* part :
       {"\"pending\": 0", "\"done\": 2", "\"diverged\": 2", "\"not_requested\": 2"})
    EXPECT_THAT(status, HasSubstr(part));
  const std::string csv = perfsweep({"export", file}).out;
  EXPECT_THAT(csv, ::testing::StartsWith("epsilon,K,T,seed,status,sps,risk,distance,sps_mean,"));
  EXPECT_THAT(csv, HasSubstr("\n0,1,100,1,done,0,0.5,0,0.01,"));
  EXPECT_THAT(csv, HasSubstr("\n1000,1,100,0,diverged,,,,,"));
  EXPECT_EQ(occurrences(csv, "\n"), 5);
}

TEST_F(Sweep, PlanCountsEveryShippedJobAndWritesNothing) {
  const std::string json = perfsweep({"plan", spec, "--json", "--set", "grid.K=[1,50]"}).out;
  for (const char* part : {"\"runs\": 4", "\"steps\": 10200", "\"K\": 50", "suggested_ranks"})
    EXPECT_THAT(json, HasSubstr(part));
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch / ""), {}), 1);
  for (const auto& job : fs::directory_iterator(PERFSWEEP_SOURCE_DIR "/jobs")) {
    if (job.path().extension() != ".toml") continue;
    EXPECT_THAT(perfsweep({"plan", job.path()}).out, HasSubstr("core-hours")) << job.path();
  }
}

TEST(Program, DescribesItself) {
  EXPECT_THAT(perfsweep({"--version"}).out, ::testing::StartsWith("perfsweep 0."));
  EXPECT_THAT(perfsweep({"run", "--help"}).out, HasSubstr("--time-limit"));
  EXPECT_THAT(perfsweep({"problems"}).out, HasSubstr("hidden = [50, 10]"));
  EXPECT_THAT(perfsweep({"stauts"}).err, HasSubstr("did you mean \"status\""));
}

}  // namespace
}  // namespace perfsweep::testing
