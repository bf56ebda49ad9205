#pragma once

#include <gmock/gmock.h>

#include "store/reader.hpp"
#include "support/final_values.hpp"
#include "support/program.hpp"

namespace perfsweep::testing {

using ::testing::HasSubstr;
using ::testing::IsSubsetOf;
using ::testing::Not;

/// A scratch directory with a small spec, which each test changes through `--set`.
class SweepTest : public ::testing::Test {
 protected:
  Words run_words(const Words& changes, const std::string& output) const {
    Words words = {"run", spec, "-o", output};
    for (const std::string& change : changes) words = words + Words{"--set", change};
    return words;
  }
  Ending run(const Words& changes, int ranks = 0, const Words& flags = {},
             const Words& environment = {}) const {
    return perfsweep(run_words(changes, file) + flags, ranks, environment);
  }
  /// The runs of a sweep that nothing disturbs.
  std::map<std::string, std::string> undisturbed(const Words& changes) const {
    const Scratch elsewhere;
    const Ending ending = perfsweep(run_words(changes, elsewhere / "a.h5"));
    EXPECT_EQ(ending.status, 0) << ending.err;
    return finished_runs(elsewhere / "a.h5");
  }
  std::vector<double> final_values(const std::string& variable) const {
    return testing::final_values(store::ResultReader(file), variable);
  }
  /// What `status --json` says under `steps_done`.
  long long steps_done() const {
    const std::string json = perfsweep({"status", file, "--json"}).out;
    const std::size_t key = json.find("\"steps_done\"");
    return key == std::string::npos ? 0 : std::stoll(json.substr(json.find(':', key) + 1));
  }

  const Scratch scratch;
  const std::string spec =
      scratch.write("spec.toml", "[problem]\nkind = \"gaussian\"\n[grid]\nseeds = 2\nT = 100\n");
  const std::string file = scratch / "out.h5";
};

inline std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace perfsweep::testing
