#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "support/program.hpp"

namespace perfsweep::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* sweep = R"(
data = { rows = 50, dimension = 11 }
record.checkpoints = 3
grid = { seeds = 3, epsilon = 0.5, T = 200, batch = [1, 9] }
)";

Ending on_processor(const std::string& processor, const Words& arguments) {
  return Process(Words{"qemu-x86_64", "-cpu", processor} + perfsweep_command(arguments)).wait();
}

TEST(OlderProcessors, RunTheSameBinaryOnTheBestTargetThatTheyHave) {
  // Highway's SSE4 target also needs the AES instructions, which came with Westmere.
  for (const auto& [processor, target] : {std::pair{"Nehalem", "portable"}, {"Westmere", "sse4"}}) {
    for (const std::string kind : {"linear", "network"}) {
      const Scratch scratch;
      const std::string spec = scratch.write("spec.toml", "problem.kind = '" + kind + "'" + sweep);
      const Ending ending = on_processor(processor, {"run", spec, "-o", scratch / "old.h5"});
      ASSERT_EQ(ending.status, 0) << ending.err;
      EXPECT_EQ(count_status(scratch / "old.h5", Status::done), 6);
      EXPECT_THAT(perfsweep({"export", scratch / "old.h5"}).out, HasSubstr(target));
    }
  }
}

TEST(OlderProcessors, RefuseATargetThatTheyLack) {
  const Scratch scratch;
  const std::string spec =
      scratch.write("spec.toml", std::string("problem.kind = 'linear'") + sweep);
  const Ending ending =
      on_processor("Nehalem", {"run", spec, "-o", scratch / "old.h5", "--kernel", "avx2"});
  EXPECT_EQ(ending.status, 2);
  EXPECT_THAT(ending.err, HasSubstr("avx2"));
}

}  // namespace
}  // namespace perfsweep::testing
