#include "data/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "data/cell.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {
namespace {

Sample take_sample(std::string_view text, char delimiter, const std::string& source) {
  Sample sample{delimiter};
  CsvReader reader(text, delimiter, source);
  try {
    std::size_t cells = 0;
    for (CsvRecord row; sample.rows.size() < 200 && cells < 1'000'000 && reader.next(row);) {
      cells += row.cells.size();
      sample.rows.push_back(row);
    }
  } catch (const BadInput&) {
    sample.fault = std::current_exception();
  }
  return sample;
}

/// What a delimiter lays bare, in the rows that it splits into two cells or more.
struct Yield {
  std::size_t numbers = 0;
  std::size_t rows = 0;
  std::size_t cells = 0;
};

Yield yield_of(std::span<const CsvRecord> rows) {
  Yield yield;
  for (const CsvRecord& row : rows) {
    if (row.cells.size() < 2) continue;
    yield.numbers +=
        std::ranges::count_if(row.cells, [](auto& cell) { return to_number(cell).has_value(); });
    ++yield.rows;
    yield.cells += row.cells.size();
  }
  return yield;
}

// The later half of a sample is clear of titles, which spaces would split as well.
std::span<const CsvRecord> later_half(const Sample& sample) {
  return std::span(sample.rows).subspan(sample.rows.size() / 2);
}

// Cells often have spaces in or round them. So spaces separate the cells only where the other
// delimiter splits few rows, or where they lay bare far more numbers than it does.
bool spaces_fit_better(const Sample& spaced, const Sample& other) {
  const Yield by_spaces = yield_of(later_half(spaced));
  const Yield by_other = yield_of(later_half(other));
  return by_spaces.rows > 2 * by_other.rows ||
         (by_spaces.numbers > 2 * by_other.numbers && 2 * by_spaces.numbers > by_spaces.cells);
}

}  // namespace

// The right delimiter is the one that lays bare the most numbers. "1,5;yes" has one either way,
// so the comma, which is also a decimal mark, loses a tie.
Sample best_sample(std::string_view text, const std::string& source) {
  const auto score = [](const Sample& sample) {
    const Yield yield = yield_of(sample.rows);
    return std::pair(yield.numbers, yield.rows);
  };
  Sample best;
  std::exception_ptr fault;
  for (const char delimiter : {',', ';', '\t'}) {
    Sample sample = take_sample(text, delimiter, source);
    if (!fault) fault = sample.fault;
    if (score(sample) >= score(best)) best = std::move(sample);
  }
  // A quoted cell before a space looks unclosed to the other delimiters, so their fault may be
  // none.
  Sample spaced = take_sample(text, ' ', source);
  if (!(spaced.fault && best.fault) && spaces_fit_better(spaced, best)) best = std::move(spaced);
  if (best.fault) std::rethrow_exception(best.fault);
  const Yield yield = yield_of(best.rows);
  if (yield.numbers > 0 || (!fault && yield.rows > 1)) return best;
  if (fault) std::rethrow_exception(fault);
  if (best.rows.empty()) throw BadInput(source + " is empty");
  throw BadInput(fmt::format(
      "{}, line {}, column 1: found {}, but no rows of data. A table needs a feature and a "
      "label in each row, separated by commas, semicolons, tabs or spaces",
      source, best.rows.back().line, in_quotes(best.rows.back().cells[0])));
}

}  // namespace perfsweep::data
