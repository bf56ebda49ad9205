#include "data/data_set.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <new>

#include "data/columns.hpp"
#include "data/synthetic.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {
namespace {

std::vector<Key> with_common_keys(std::vector<Key> keys) {
  keys.push_back(Key::number("test_fraction", 0.2, "the share of rows held back for test_accuracy")
                     .at_least(0)
                     .at_most(1));
  keys.push_back(Key::whole("data_seed", 0, "fixes the data set and split that all runs share")
                     .at_least(0)
                     .at_most(0x1p53));
  keys.push_back(Key::word("sampling", {"shared", "multiple-passes", "single-pass"},
                           "all runs share the training rows, or each seed draws its own"));
  return keys;
}

std::size_t count_positive(const Rows& rows) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) count += rows.y(i) > 0 ? 1 : 0;
  return count;
}

std::string summarize(const DataSet& data, const std::string& source, const std::string& positive) {
  const std::size_t rows = data.train.size() + data.test.size();
  const std::size_t positives = count_positive(data.train) + count_positive(data.test);
  return fmt::format(
      "{}: {} rows ({} training, {} test), {} feature{}; {} positive ({:.1f}%{}), {} negative",
      source, rows, data.train.size(), data.test.size(), data.train.features(),
      data.train.features() == 1 ? "" : "s", positives, 100.0 * positives / rows,
      positive.empty() ? "" : ", " + positive, rows - positives);
}

// x ← (x − mean) / deviation, both of the training rows, with divisor m.
void standardize(DataSet& data) {
  const Rows& train = data.train;
  const std::size_t features = train.features();
  // Summing differences from the first row gives a constant column a deviation of exactly 0.
  std::vector<double> mean(features);
  for (std::size_t i = 0; i < train.size(); ++i) {
    for (std::size_t j = 0; j < features; ++j) mean[j] += train.x(i)[j] - train.x(0)[j];
  }
  for (std::size_t j = 0; j < features; ++j) mean[j] = train.x(0)[j] + mean[j] / train.size();
  std::vector<double> deviation(features);
  for (std::size_t i = 0; i < train.size(); ++i) {
    for (std::size_t j = 0; j < features; ++j) deviation[j] += std::pow(train.x(i)[j] - mean[j], 2);
  }
  for (double& value : deviation) value = std::sqrt(value / train.size());
  for (Rows* rows : {&data.train, &data.test}) {
    for (std::size_t i = 0; i < rows->size(); ++i) {
      const auto x = rows->x(i);
      for (std::size_t j = 0; j < features; ++j) {
        x[j] = deviation[j] > 0 ? (x[j] - mean[j]) / deviation[j] : 0;
      }
    }
  }
}

DataSet file_data_set(const Settings& settings, const Table& table) {
  if (settings.whole("rows") != 0 && settings.word("sampling") == "shared") {
    throw BadSetting("rows",
                     "with a file, rows is the size of each seed's own sample, so it needs "
                     "sampling = \"multiple-passes\" or \"single-pass\"");
  }
  const Label label = choose_label(settings, table);
  const std::size_t rows = table.lines.size();
  const std::size_t features = table.columns.size() - 1;
  const std::size_t tests = test_row_count(settings, rows);
  DataSet data{Rows(rows - tests, features), Rows(tests, features), Rows(),
               choose_moving(settings, column_names(table), label.column), ""};

  const auto is_test =
      random_subset(tests, rows, Random(settings.whole("data_seed"), Purpose::split));
  std::size_t next_train = 0;
  std::size_t next_test = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    Rows& part = is_test[row] ? data.test : data.train;
    const std::size_t i = is_test[row] ? next_test++ : next_train++;
    for (std::size_t j = 0; j < features; ++j) {
      part.x(i)[j] = feature_value(table.columns[j < label.column ? j : j + 1], row);
    }
    part.y(i) = table.columns[label.column].values[row] == label.positive ? 1 : -1;
  }
  if (settings.flag("standardize")) standardize(data);
  data.summary = summarize(data, table.source, label.description);
  return data;
}

}  // namespace

std::vector<Key> file_data_keys() {
  return with_common_keys({
      {"file", Key::Type::text, std::string(), "a CSV file, relative to the spec"},
      {"label", Key::Type::name_or_number, std::string(),
       "the label's column, by name or number from 1; by default the last"},
      {"positive", Key::Type::name_or_number, std::string(),
       "the label that is +1; by default the larger"},
      Key::flag("standardize", true, "gives each feature mean 0 and deviation 1 in training"),
      Key::whole("rows", 0, "the size of each seed's own sample; 0 for that of the training set")
          .at_least(0)
          .at_most(most_rows),
  });
}

std::vector<Key> synthetic_data_keys() {
  return with_common_keys({
      Key::whole("rows", 1000, "the number of rows, test rows included")
          .at_least(1)
          .at_most(most_rows),
      Key::whole("dimension", 10, "the number of features").at_least(1).at_most(most_columns),
      Key::number("flip", 0, "the share of training labels that are flipped")
          .at_least(0)
          .at_most(1),
      Key::whole("population", 20000, "the rows that each seed draws its own sample from")
          .at_least(1)
          .at_most(most_rows),
  });
}

DataSet make_data_set(const Settings& settings, const Table* table) {
  try {
    if (table != nullptr) return file_data_set(settings, *table);
    DataSet data = synthetic_data_set(settings);
    data.summary = summarize(data, "synthetic data", "");
    return data;
  } catch (const std::bad_alloc&) {
    throw BadSetting(table != nullptr ? "file" : "rows", "there is not enough memory for the data");
  }
}

std::string fingerprint(const Table& table, const Settings& settings) {
  const auto has_name = [&](const char* key) {
    if (!settings.has(key)) return false;
    const auto* name = std::get_if<std::string>(&settings.value(key));
    const auto* names = std::get_if<std::vector<std::string>>(&settings.value(key));
    return (name != nullptr && !name->empty()) || (names != nullptr && !names->empty());
  };
  if (!has_name("label") && !has_name("features")) return fingerprint(table);
  XXH64_hash_t hash = 0;
  for (const Column& column : table.columns) {
    hash = XXH64(column.name.data(), column.name.size(), hash);
  }
  return fmt::format("{}-{:016x}", fingerprint(table), hash);
}

double majority_rate(const Rows& rows) {
  const std::size_t positives = count_positive(rows);
  return static_cast<double>(std::max(positives, rows.size() - positives)) / rows.size();
}

}  // namespace perfsweep::data
