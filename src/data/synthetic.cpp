#include "data/synthetic.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <span>

#include "data/columns.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {
namespace {

// Each row has a stream of its own, so more rows leave the earlier ones as they were.
void draw_labelled(Rows& rows, std::span<const double> true_model, std::uint64_t seed,
                   Purpose purpose, std::size_t first) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Random random(seed, purpose, first + i);
    for (double& x : rows.x(i)) x = 2 * random.uniform() - 1;
    const double margin =
        std::inner_product(true_model.begin(), true_model.end(), rows.x(i).begin(), 0.0);
    rows.y(i) = margin >= 0 ? 1 : -1;
  }
}

void flip_labels(Rows& rows, double fraction, Random random) {
  const auto flipped = random_subset(std::llround(fraction * rows.size()), rows.size(), random);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (flipped[i]) rows.y(i) = -rows.y(i);
  }
}

void check_values(const char* key, std::size_t rows, std::size_t dimension) {
  if (rows * dimension <= most_values) return;
  throw BadSetting(key, fmt::format("{} × dimension is {} × {}, more than the limit of {} values",
                                    key, rows, dimension, most_values));
}

}  // namespace

std::size_t test_row_count(const Settings& settings, std::size_t rows) {
  const double fraction = settings.number("test_fraction");
  const std::size_t count = std::llround(fraction * rows);
  if (count < rows) return count;
  throw BadSetting("test_fraction", fmt::format("test_fraction = {} leaves none of the {} rows to "
                                                "train on",
                                                fraction, rows));
}

// Floyd's algorithm.
std::vector<bool> random_subset(std::size_t count, std::size_t rows, Random random) {
  std::vector<bool> marked(rows);
  for (std::size_t last = rows - count; last < rows; ++last) {
    const std::size_t drawn = random.below(last + 1);
    marked[marked[drawn] ? last : drawn] = true;
  }
  return marked;
}

DataSet synthetic_data_set(const Settings& settings) {
  const std::size_t rows = settings.whole("rows");
  const std::size_t dimension = settings.whole("dimension");
  const std::size_t population =
      settings.word("sampling") == "shared" ? 0 : settings.whole("population");
  check_values("rows", rows, dimension);
  check_values("population", population, dimension);
  const std::size_t tests = test_row_count(settings, rows);
  const std::vector<bool> moves = moving_columns(settings, std::vector<std::string>(dimension));
  DataSet data{Rows(rows - tests, dimension), Rows(tests, dimension), Rows(population, dimension),
               std::vector<double>(moves.begin(), moves.end()), ""};

  const std::uint64_t seed = settings.whole("data_seed");
  std::vector<double> true_model(dimension);
  Random random(seed, Purpose::true_model);
  for (double& weight : true_model) weight = random.normal();
  draw_labelled(data.train, true_model, seed, Purpose::features, 0);
  draw_labelled(data.test, true_model, seed, Purpose::features, data.train.size());
  draw_labelled(data.population, true_model, seed, Purpose::population, 0);
  flip_labels(data.train, settings.number("flip"), Random(seed, Purpose::flips, 0));
  flip_labels(data.population, settings.number("flip"), Random(seed, Purpose::flips, 1));
  return data;
}

}  // namespace perfsweep::data
