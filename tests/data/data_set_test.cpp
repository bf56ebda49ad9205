#include "data/data_set.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <set>

#include "perfsweep/error.hpp"
#include "perfsweep/random.hpp"

namespace perfsweep::data {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;
using Names = std::vector<std::string>;
using namespace std::string_literals;

Settings with_defaults(Settings::Map values, const std::vector<Key>& keys) {
  for (const Key& key : keys) values.emplace(key.name, key.fallback);
  return Settings(std::move(values));
}

/// Unless told otherwise, every row trains, as it is written.
DataSet from_text(std::string_view text, Settings::Map values = {}) {
  values.emplace("test_fraction", 0.0);
  values.emplace("standardize", false);
  const Table table = parse_table(text, "t.csv");
  return make_data_set(with_defaults(values, file_data_keys()), &table);
}

DataSet synthetic(const Settings::Map& values) {
  return make_data_set(with_defaults(values, synthetic_data_keys()), nullptr);
}

std::vector<double> labels(const Rows& rows) { return {&rows.y(0), &rows.y(0) + rows.size()}; }

std::vector<double> feature(const Rows& rows, std::size_t j) {
  std::vector<double> values(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) values[i] = rows.x(i)[j];
  return values;
}

TEST(DataSet, ReadsLabelsInEverySpelling) {
  for (const char* text : {"5,1\n6,0\n7,1", "5,+1\n6,-1\n7,1.0", "5,TRUE\n6,False\n7,true",
                           "5,Spam\n6,ham\n7,SPAM", "5,2\n6,1\n7,2"}) {
    EXPECT_THAT(labels(from_text(text).train), ElementsAre(1, -1, 1)) << text;
  }
  EXPECT_THAT(labels(from_text("5,Spam\n6,ham", {{"positive", "HAM"s}}).train), ElementsAre(-1, 1));
  EXPECT_THAT(labels(from_text("5,TRUE\n6,FALSE", {{"positive", 0.0}}).train), ElementsAre(-1, 1));
  EXPECT_THAT(labels(from_text("5,1\n6,-1", {{"positive", "-1.0"s}}).train), ElementsAre(-1, 1));
}

TEST(DataSet, CountsColumnsAfterTheIndex) {
  const char* text = ",a,Réponse,b,c\n0,1,no,TRUE,TRUE\n1,2,yes,FALSE,TRUE\n2,3,no,TRUE,TRUE\n";
  for (const Value& label : {Value(2.0), Value("2"s), Value("re\u0301ponse"s)}) {
    const DataSet data = from_text(text, {{"label", label}, {"features", Names{"b", "4"}}});
    EXPECT_THAT(labels(data.train), ElementsAre(-1, 1, -1));
    EXPECT_THAT(data.train.x(1), ElementsAre(2, 0, 1));
    EXPECT_THAT(data.moving, ElementsAre(0, 1, 1));
  }
}

TEST(DataSet, AConstantWordIsHarmless) {
  EXPECT_THAT(from_text("site,x,y\nOslo,5,0\nOslo,6,1\n").train.x(1), ElementsAre(0, 6));
}

TEST(DataSet, RefusesKeysAndLabelsThatDoNotFit) {
  const char* text = "age,x,x,same,type\n1,2,3,7,no\n2,2,3,7,yes\n3,5,6,7,no\n";
  const std::vector<std::pair<Settings::Map, std::string>> cases{
      {{{"label", "tpye"s}}, "did you mean \"type\""},
      {{{"label", 6.0}}, "there is no column 6"},
      {{{"label", "x"s}}, "columns 2 and 3 are both named"},
      {{{"label", 1.0}}, "line 2, column 5 (\"type\"): \"no\" is not a number"},
      {{{"positive", "yess"s}}, "did you mean \"yes\""},
      {{{"features", std::vector{5.0}}}, "column 5 is the label"},
      {{{"test_fraction", 0.9}}, "none of the 3 rows"},
      {{{"rows", 2.0}}, "needs sampling"},
  };
  for (const auto& example : cases) {
    EXPECT_THAT([&] { from_text(text, example.first); },
                ThrowsMessage<BadInput>(HasSubstr(example.second)));
  }
  EXPECT_THAT([] { from_text("5,0\n6,1\n\n7,2"); },
              ThrowsMessage<BadInput>(HasSubstr("line 4, column 2: \"2\" is a third class")));
  EXPECT_THAT([] { from_text("5,no\n6,NO"); }, ThrowsMessage<BadInput>(HasSubstr("one class")));
}

TEST(DataSet, SplitsEveryRowOnceAndStandardizesByTheTrainingRows) {
  std::string text = "x,constant,y\n";
  for (int i = 0; i < 50; ++i) text += std::to_string(i * i) + (i % 5 ? ",0.1,0\n" : ",0.1,1\n");
  const DataSet raw = from_text(text, {{"test_fraction", 0.2}});
  const auto train = feature(raw.train, 0);
  auto test = feature(raw.test, 0);
  ASSERT_EQ(test.size(), 10);
  std::set<double> all(train.begin(), train.end());
  all.insert(test.begin(), test.end());
  EXPECT_EQ(all.size(), 50);
  EXPECT_NE(feature(from_text(text, {{"test_fraction", 0.2}, {"data_seed", 1.0}}).test, 0), test);

  const double mean = std::accumulate(train.begin(), train.end(), 0.0) / 40;
  const double square = std::inner_product(train.begin(), train.end(), train.begin(), 0.0) / 40;
  for (double& x : test) x = (x - mean) / std::sqrt(square - mean * mean);
  const DataSet scaled = from_text(text, {{"test_fraction", 0.2}, {"standardize", true}});
  EXPECT_THAT(feature(scaled.test, 0), Pointwise(DoubleNear(1e-12), test));
  EXPECT_EQ(feature(scaled.train, 1), std::vector(40, 0.0));
}

TEST(DataSet, SpambaseHasItsPublishedCounts) {
  const DataSet data =
      from_text(read_file(PERFSWEEP_SOURCE_DIR "/jobs/data/spambase.csv", 1 << 20));
  EXPECT_EQ(data.summary,
            "t.csv: 4601 rows (4601 training, 0 test), 57 features; 1813 positive (39.4%, \"spam\" "
            "in column \"type\"), 2788 negative");
  EXPECT_DOUBLE_EQ(majority_rate(data.train), 2788.0 / 4601);
}

TEST(DataSet, NamesCountInTheFingerprintWhereTheSettingsUseThem) {
  const Table before = parse_table("a,b,c\n0,1,1\n1,0,0\n", "t.csv");
  const Table swapped = parse_table("b,a,c\n0,1,1\n1,0,0\n", "t.csv");
  const auto same = [&](const Settings::Map& values) {
    return fingerprint(before, Settings(values)) == fingerprint(swapped, Settings(values));
  };
  EXPECT_TRUE(same({{"label", ""s}, {"features", std::vector{1.0}}}));
  EXPECT_FALSE(same({{"label", "a"s}}));
  EXPECT_FALSE(same({{"features", Names{"a"}}}));
}

TEST(SyntheticData, FollowsOneTrueModelAndFlipsAnExactCount) {
  const DataSet data = synthetic(
      {{"flip", 0.1}, {"data_seed", 3.0}, {"sampling", "single-pass"s}, {"population", 2005.0}});
  Random random(3, Purpose::true_model);
  std::vector<double> model(10);
  for (double& weight : model) weight = random.normal();
  const auto flipped = [&](const Rows& rows) {
    int count = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      count +=
          rows.y(i) * std::inner_product(model.begin(), model.end(), rows.x(i).begin(), 0.0) < 0;
    }
    return count;
  };
  EXPECT_EQ(data.train.size(), 800);
  EXPECT_EQ(flipped(data.train), 80);
  EXPECT_EQ(data.test.size(), 200);
  EXPECT_EQ(flipped(data.test), 0);
  EXPECT_EQ(flipped(data.population), 201);
  EXPECT_NE(data.train.x(0)[0], data.test.x(0)[0]);
  EXPECT_NE(data.train.x(0)[0], data.population.x(0)[0]);

  // U[−1, 1] has mean 0 and variance 1/3; the tolerances are four standard errors.
  const auto x = feature(data.population, 9);
  EXPECT_NEAR(std::accumulate(x.begin(), x.end(), 0.0) / 2005, 0, 0.052);
  EXPECT_NEAR(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / 2005, 1.0 / 3, 0.027);
  EXPECT_TRUE(synthetic({}).population.empty());
}

TEST(SyntheticData, RefusesTooManyValuesBeforeItAllocates) {
  const auto huge = [] { synthetic({{"rows", 1e7}, {"dimension", 1e5}}); };
  EXPECT_THAT(huge, ThrowsMessage<BadSetting>(HasSubstr("more than the limit")));
}

}  // namespace
}  // namespace perfsweep::data
