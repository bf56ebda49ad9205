#include "data/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "data/cell.hpp"
#include "data/sample.hpp"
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

std::size_t count_in_body(Records body, std::size_t column, std::string_view text) {
  return count_in_column(body, column, [text](std::string_view cell) { return cell == text; });
}

// A text that keeps coming back, such as "5more" among counts, is a value and no name.
Tally tally(const CsvRecord& row, const std::vector<Holds>& holds, Records body) {
  Tally found;
  for (std::size_t column = 0; column < std::min(holds.size(), row.cells.size()); ++column) {
    const std::string& cell = row.cells[column];
    if (to_number(cell)) {
      found.counts_up &= cell == std::to_string(found.numbers++);
    } else if (holds[column] == Holds::numbers && !is_missing(cell) &&
               count_in_body(body, column, cell) < 3) {
      ++found.texts;
    }
  }
  return found;
}

bool is_header(const CsvRecord& row, const TableLayout& layout, Records body) {
  const std::vector<Holds>& holds = layout.holds;
  const std::size_t filled = std::ranges::count_if(row.cells, [](auto& c) { return !c.empty(); });
  if (2 * filled <= holds.size() - std::ranges::count(holds, Holds::nothing)) return false;
  // Spaces split a title into words too, so there only its width tells it from a header.
  if (layout.delimiter == ' ' && filled != holds.size() && filled + 1 != holds.size()) return false;
  const Tally found = tally(row, holds, body);
  // A row with one of a column's words and a single text among its numbers is damaged data.
  for (std::size_t column = 0; found.texts < 2 && column < holds.size(); ++column) {
    const std::string_view name = cell_at(row, column);
    if (holds[column] == Holds::words && !name.empty() && count_in_body(body, column, name) > 0)
      return false;
  }
  if (found.numbers == 0) return found.texts > 0 || std::ranges::count(holds, Holds::numbers) == 0;
  if (found.texts >= 2 && found.texts >= found.numbers) return true;
  if (!found.counts_up || found.numbers < 2) return false;
  return found.numbers >= 5 || row.cells[0].empty() || count_in_column(body, 0, is_fraction) > 0;
}

bool is_title(const CsvRecord& row, const TableLayout& layout, Records body) {
  const auto first = std::ranges::find_if(row.cells, [](auto& cell) { return !cell.empty(); });
  const bool alone = first + 1 == row.cells.end();
  const std::size_t width = layout.holds.size();
  const bool odd_width =
      layout.delimiter == ' ' ? row.cells.size() != width : row.cells.size() < width;
  // A row that starts with a word and ends in an empty cell is data with a missing value.
  const bool may_be_data = row.written == width && first == row.cells.begin() &&
                           layout.holds[0] == Holds::words && count_in_body(body, 0, *first) > 0;
  return odd_width && !may_be_data && is_text(*first) &&
         (alone || tally(row, layout.holds, body).texts > 0);
}

bool has_number(const CsvRecord& row) {
  return std::ranges::any_of(row.cells, [](auto& cell) { return to_number(cell).has_value(); });
}

// The header is the last row of names above the first whole row of numbers. In a table of words
// alone, it is the first row of full width, if no column repeats its cell.
std::optional<std::size_t> guess_header(Records rows, const TableLayout& layout, Records body) {
  const std::size_t numeric = std::ranges::count(layout.holds, Holds::numbers);
  std::optional<std::size_t> header;
  for (std::size_t i = 0; i < rows.size() - body.size(); ++i) {
    if (numeric == 0 && rows[i].cells.size() >= layout.holds.size()) {
      return is_header(rows[i], layout, rows.subspan(i + 1)) ? std::optional(i) : std::nullopt;
    }
    const Tally found = tally(rows[i], layout.holds, body);
    if (numeric > 0 && is_header(rows[i], layout, body) && !(header && found.numbers > 0)) {
      header = i;
    } else if (found.numbers >= std::max<std::size_t>(numeric, 1)) {
      break;
    }
  }
  return header;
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

TableLayout find_layout(std::string_view text, const std::string& source, Header wish) {
  const Sample sample = best_sample(text, source);
  const Records rows = sample.rows;
  // The later half of the rows, from the first with a number, is clear of titles and the header.
  const auto numbered = std::ranges::find_if(rows, has_number);
  const std::size_t start = numbered == rows.end() ? 0 : numbered - rows.begin();
  const Records body = rows.subspan((start + rows.size()) / 2);

  TableLayout layout;
  layout.delimiter = sample.delimiter;
  layout.holds = usual_contents(body);
  layout.names.resize(layout.holds.size());

  std::optional<std::size_t> header;
  if (wish != Header::absent) header = guess_header(rows, layout, body);
  std::size_t titles = header.value_or(0);
  while (!header && titles + 1 < rows.size() && is_title(rows[titles], layout, body)) ++titles;
  if (titles > 0) {
    const auto shown = std::ranges::find_if(rows[0].cells, [](auto& c) { return !c.empty(); });
    layout.notes.push_back(fmt::format("the text above line {} is left out as a title: {}",
                                       rows[titles].line, in_quotes(*shown)));
  }
  const CsvRecord& top = rows[titles];
  layout.first_line = top.line;
  if (!header && wish != Header::present) return layout;

  if (titles + 1 == rows.size()) throw BadInput(source + " has a header, but no rows");
  layout.first_line = rows[titles + 1].line;
  if (wish == Header::guess && (has_number(top) || numbered == rows.end())) {
    layout.notes.push_back(fmt::format(
        "line {} is taken as the header; if it is data, set header = false in [data]", top.line));
  }
  name_columns(layout, top, rows.subspan(titles + 1), source);
  return layout;
}

}  // namespace perfsweep::data
