#include "data/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "data/cell.hpp"
#include "data/records.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {
namespace {

using Holds = TableLayout::Holds;
using Records = std::span<const CsvRecord>;

std::string_view cell_at(const CsvRecord& row, std::size_t column) {
  return column < row.cells.size() ? std::string_view(row.cells[column]) : std::string_view();
}

bool is_text(std::string_view cell) { return !to_number(cell) && !is_missing(cell); }

bool is_fraction(std::string_view cell) {
  const auto number = to_number(cell);
  return number && number->value != std::floor(number->value);
}

template <class Predicate>
std::size_t count_in_column(Records rows, std::size_t column, Predicate predicate) {
  return std::ranges::count_if(rows, [&](auto& row) { return predicate(cell_at(row, column)); });
}

/// The first rows of the file, as one delimiter splits them.
struct Sample {
  char delimiter = ',';
  std::vector<CsvRecord> rows;
  /// The numbers in rows of two cells or more, and the count of such rows.
  std::pair<std::size_t, std::size_t> score;
  std::exception_ptr fault;
};

Sample take_sample(std::string_view text, char delimiter, const std::string& source) {
  Sample sample{delimiter, {}, {}, {}};
  CsvReader reader(text, delimiter, source);
  try {
    std::size_t cells = 0;
    for (CsvRecord row; sample.rows.size() < 200 && cells < 1'000'000 && reader.next(row);) {
      cells += row.cells.size();
      sample.rows.push_back(row);
      if (row.cells.size() < 2) continue;
      sample.score.first +=
          std::ranges::count_if(row.cells, [](auto& cell) { return to_number(cell).has_value(); });
      ++sample.score.second;
    }
  } catch (const BadInput&) {
    sample.fault = std::current_exception();
  }
  return sample;
}

// The right delimiter is the one that lays bare the most numbers. "1,5;yes" has one either way,
// so the comma, which is also a decimal mark, loses a tie.
Sample best_sample(std::string_view text, const std::string& source) {
  Sample best;
  std::exception_ptr fault;
  for (const char delimiter : {',', ';', '\t'}) {
    Sample sample = take_sample(text, delimiter, source);
    if (!fault) fault = sample.fault;
    if (sample.score >= best.score) best = std::move(sample);
  }
  if (best.fault) std::rethrow_exception(best.fault);
  if (best.score.first > 0) return best;
  if (fault) std::rethrow_exception(fault);
  if (best.rows.empty()) throw BadInput(source + " is empty");
  throw BadInput(fmt::format(
      "{}, line {}, column 1: found {}, but no rows of numbers. A table needs a feature and a "
      "label in each row, separated by commas, semicolons or tabs",
      source, best.rows.back().line, in_quotes(best.rows.back().cells[0])));
}

// What most rows have in each column, for as many columns as most rows have.
std::vector<Holds> usual_contents(Records body) {
  std::map<std::size_t, std::size_t, std::greater<>> widths;
  for (const CsvRecord& row : body) ++widths[row.cells.size()];
  const auto usual = std::ranges::max_element(widths, {}, [](auto& entry) { return entry.second; });
  std::vector<Holds> holds;
  for (std::size_t column = 0; column < usual->first; ++column) {
    const auto numbers = count_in_column(body, column, [](auto c) { return !!to_number(c); });
    const auto words = count_in_column(body, column, is_text);
    const auto blanks = count_in_column(body, column, [](auto cell) { return cell.empty(); });
    holds.push_back(words > numbers         ? Holds::words
                    : blanks == body.size() ? Holds::nothing
                                            : Holds::numbers);
  }
  return holds;
}

/// What a row has in the columns where the body has numbers.
struct Tally {
  std::size_t numbers = 0;
  std::size_t texts = 0;
  /// Its numbers are 0, 1, 2, …, as pandas names the columns of an array.
  bool counts_up = true;
};

Tally tally(const CsvRecord& row, const std::vector<Holds>& holds) {
  Tally found;
  for (std::size_t column = 0; column < std::min(holds.size(), row.cells.size()); ++column) {
    const std::string& cell = row.cells[column];
    if (to_number(cell)) {
      found.counts_up &= cell == std::to_string(found.numbers++);
    } else if (holds[column] == Holds::numbers && !is_missing(cell)) {
      ++found.texts;
    }
  }
  return found;
}

bool is_header(const CsvRecord& row, const std::vector<Holds>& holds, Records body) {
  const std::size_t filled = std::ranges::count_if(row.cells, [](auto& c) { return !c.empty(); });
  if (2 * filled <= holds.size() - std::ranges::count(holds, Holds::nothing)) return false;
  const Tally found = tally(row, holds);
  // A row with one of the label's words and a single text among its numbers is damaged data.
  for (std::size_t column = 0; found.texts < 2 && column < holds.size(); ++column) {
    const std::string_view name = cell_at(row, column);
    const auto same = [name](std::string_view cell) { return cell == name; };
    if (holds[column] == Holds::words && count_in_column(body, column, same) > 0) return false;
  }
  if (found.numbers == 0) return found.texts > 0;
  if (found.texts >= 2 && found.texts >= found.numbers) return true;
  if (!found.counts_up || found.numbers < 2) return false;
  return found.numbers >= 5 || row.cells[0].empty() || count_in_column(body, 0, is_fraction) > 0;
}

bool is_title(const CsvRecord& row, const std::vector<Holds>& holds) {
  const auto first = std::ranges::find_if(row.cells, [](auto& cell) { return !cell.empty(); });
  const bool alone = first + 1 == row.cells.end();
  return row.cells.size() < holds.size() && is_text(*first) &&
         (alone || tally(row, holds).texts > 0);
}

bool has_row_names(Records rows) {
  std::set<std::string_view> names;
  for (const CsvRecord& row : rows) names.insert(row.cells[0]);
  return names.size() == rows.size() && count_in_column(rows, 0, is_fraction) == 0;
}

void name_columns(TableLayout& layout, const CsvRecord& header, Records data,
                  const std::string& source) {
  auto& names = layout.names = header.cells;
  auto& holds = layout.holds;
  if (names[0].starts_with("# ")) names[0].erase(0, 2);  // numpy.savetxt
  if (header.written + 1 == holds.size() && has_row_names(data)) {
    names.insert(names.begin(), "");  // R's write.table has no cell above the row names
  } else if (header.written < holds.size()) {
    throw BadInput(fmt::format("{}, line {}, column {}: the header has {} cells, but rows have {}",
                               source, header.line, header.written + 1, header.written,
                               holds.size()));
  }
  holds.resize(std::max(holds.size(), names.size()), Holds::nothing);
  names.resize(holds.size());
  bool leading = true;
  for (std::size_t column = 0; column < holds.size(); ++column) {
    if (holds[column] == Holds::nothing) {
      if (!names[column].empty()) holds[column] = Holds::numbers;
      continue;
    }
    // pandas calls an index "Unnamed: 0" once it has read the file and saved it again.
    const bool unnamed = names[column].empty() || names[column].starts_with("Unnamed: 0");
    leading = leading && unnamed && count_in_column(data, column, is_fraction) == 0;
    if (!leading) continue;
    holds[column] = Holds::row_names;
    layout.notes.push_back(
        fmt::format("column {} has no name, so it is left out as an index", column + 1));
  }
}

}  // namespace

TableLayout find_layout(std::string_view text, const std::string& source) {
  const Sample sample = best_sample(text, source);
  const Records rows = sample.rows;
  // The later half of the rows with a number is clear of titles and the header.
  const auto has_number = [](const CsvRecord& row) {
    return std::ranges::any_of(row.cells, [](auto& cell) { return to_number(cell).has_value(); });
  };
  const std::size_t start = std::ranges::find_if(rows, has_number) - rows.begin();
  const Records body = rows.subspan((start + rows.size()) / 2);

  TableLayout layout;
  layout.delimiter = sample.delimiter;
  layout.holds = usual_contents(body);
  layout.names.resize(layout.holds.size());

  // The header is the last row of names above the first whole row of numbers.
  const std::size_t numeric = std::ranges::count(layout.holds, Holds::numbers);
  std::size_t first = 0;
  for (std::size_t i = 0; i < rows.size() - body.size(); ++i) {
    const Tally found = tally(rows[i], layout.holds);
    if (is_header(rows[i], layout.holds, body) && !(layout.has_header && found.numbers > 0)) {
      layout.has_header = true;
      first = i + 1;
    } else if (found.numbers >= std::max<std::size_t>(numeric, 1)) {
      break;
    }
  }
  while (!layout.has_header && first + 1 < rows.size() && is_title(rows[first], layout.holds)) {
    ++first;
  }
  layout.first_line = rows[first].line;

  if (const std::size_t titles = first - (layout.has_header ? 1 : 0); titles > 0) {
    const auto shown = std::ranges::find_if(rows[0].cells, [](auto& c) { return !c.empty(); });
    layout.notes.push_back(fmt::format("the text above line {} is left out as a title: {}",
                                       rows[titles].line, in_quotes(*shown)));
  }
  if (!layout.has_header) return layout;
  const CsvRecord& header = rows[first - 1];
  if (has_number(header)) {
    layout.notes.push_back(
        fmt::format("line {} is taken as the header, though it has numbers", header.line));
  }
  name_columns(layout, header, rows.subspan(first), source);
  return layout;
}

}  // namespace perfsweep::data
