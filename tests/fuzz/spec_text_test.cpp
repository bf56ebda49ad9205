// The spec reader on text that is odd, damaged or hostile.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "perfsweep/random.hpp"
#include "spec/spec.hpp"

namespace perfsweep::spec {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string plain =
    "[problem]\nkind = \"ring\"\n[grid]\nepsilon = [0, 0.5]\nwhere = 'T > 10'\n"
    "T = { from = 10, to = 1e3, count = 3, scale = \"log\" }\n";

auto reading(const std::string& text) {
  return [text] { parse_spec(text, "s.toml", {}); };
}

TEST(SpecText, IsTheSameAsWindowsSavesIt) {
  std::string saved = "\uFEFF# Étude";
  for (int i = 0; i < 100; ++i) saved += " .";
  for (const char c : "\n" + plain) saved += c == '\n' ? " \r\n" : std::string(1, c);
  const Spec spec = parse_spec(saved, "s.toml", {});
  EXPECT_THAT(spec.experiment.grid.T, ::testing::ElementsAre(10, 100, 1000));
  EXPECT_EQ(spec.wanted, (std::vector{false, true, true, false, true, true}));
}

TEST(SpecText, NamesWhatCannotBeSeen) {
  EXPECT_THAT(reading(plain + "[data]\nfile = \"C:\\Users\\a.csv\""),
              ThrowsMessage<BadInput>(HasSubstr("path with /")));
  EXPECT_THAT(reading(plain + "K\u00A0= 1"), ThrowsMessage<BadInput>(HasSubstr("no-break space")));
  EXPECT_THAT(reading("# \xC9tude\n" + plain), ThrowsMessage<BadInput>(HasSubstr("UTF-8")));
}

TEST(SpecText, ADeepKeyIsRefusedHoweverItIsQuoted) {
  for (const char* part : {"a.", "1.", "\"a,b\".", "'#' . ", "\"\\\"=\".", "'\\'.", "\"\"."}) {
    std::string text = "note = '''it's'''' # \"\n";
    for (int i = 0; i < 100'000; ++i) text += part;
    EXPECT_THAT(reading(text + "x = 1"),
                ThrowsMessage<BadInput>(HasSubstr("s.toml:2: a key has more")))
        << part;
  }
}

TEST(SpecText, ATypingSlipGivesASpecOrAMessageWithTheFile) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed) {
    Random random(seed, Purpose::check);
    const std::string_view keys = "[]{}=,.\"'#\n -e09T";
    std::string text = plain;
    text.replace(random.below(text.size()), random.below(3), random.below(2),
                 keys[random.below(keys.size())]);
    try {
      RC_ASSERT(parse_spec(text, "s.toml", {}).experiment.grid.runs() > 0U);
    } catch (const BadInput& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("s.toml:"));
    }
  }));
}

}  // namespace
}  // namespace perfsweep::spec
