#include "data/label.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/cell.hpp"
#include "data/wording.hpp"
#include "perfsweep/error.hpp"
#include "text/names.hpp"

namespace perfsweep::data {
namespace {

std::string in_column(const Column& column) {
  return "in column " +
         (column.name.empty() ? std::to_string(column.position) : in_quotes(column.name));
}

// The two classes, the smaller first.
std::pair<Cell, Cell> two_classes(const Table& table, const Column& column, RowList rows) {
  const auto shown = [&](auto row) { return in_quotes(column.text_of(column.cell(*row))); };
  const auto line = [&](auto row) { return table.lines[*row]; };
  const auto first = rows.begin();
  const auto second = std::find_if(first, rows.end(), [&](std::uint32_t row) {
    return column.cell(row) != column.cell(*first);
  });
  if (second == rows.end()) {
    throw BadInput(fmt::format(
        "{}: the label has only one class, {}, down to line {}. It needs two; if it is in another "
        "column, set `label` in [data]",
        place(table, line(first), column), shown(first), table.lines.back()));
  }
  const auto third = std::find_if(second, rows.end(), [&](std::uint32_t row) {
    return column.cell(row) != column.cell(*first) && column.cell(row) != column.cell(*second);
  });
  if (third != rows.end()) {
    throw BadInput(fmt::format(
        "{}: {} is a third class, after {} (line {}) and {} (line {}). A label needs exactly two "
        "classes; if it is in another column, set `label` in [data]{}",
        place(table, line(third), column), shown(third), shown(first), line(first), shown(second),
        line(second),
        column.words.empty() ? ", and to split it at a number, set `threshold`" : ""));
  }
  return std::minmax({column.cell(*first), column.cell(*second)});
}

// One spelling for what means one class: 1, +1, 1.0 and TRUE; Spam and spam.
std::string canonical_class(const std::string& text) {
  std::string word = folded(trimmed(text));
  if (word == "true" || word == "false") return word == "true" ? "1" : "0";
  const auto number = to_number(word);
  return number ? to_text(number->value) : word;
}

Label label_by_class(const std::string& positive, const Table& table, const Column& column,
                     RowList rows) {
  const auto [smaller, larger] = two_classes(table, column, rows);
  for (const Cell cell : {larger, smaller}) {
    const std::string text = column.text_of(cell);
    if (!positive.empty() && canonical_class(positive) != canonical_class(text)) continue;
    return {&column, cell, false,
            (cell.is_word ? in_quotes(text) : text) + " " + in_column(column)};
  }
  throw BadSetting(
      "positive",
      fmt::format("positive: the label has no class {}; {}", in_quotes(positive),
                  text::suggest(positive, {column.text_of(smaller), column.text_of(larger)})));
}

Label label_by_threshold(double threshold, const Table& table, const Column& column, RowList rows) {
  double least = infinity;
  double most = -infinity;
  for (const std::uint32_t row : rows) {
    if (column.is_word[row]) {
      throw BadSetting("threshold", fmt::format("threshold needs a label of numbers, but {} has {}",
                                                place(table, table.lines[row], column),
                                                in_quotes(column.text_of(column.cell(row)))));
    }
    least = std::min(least, column.values[row]);
    most = std::max(most, column.values[row]);
  }
  if (threshold <= least || threshold > most) {
    throw BadSetting(
        "threshold",
        fmt::format("threshold = {} leaves one class, since the label {} runs from {} to {}",
                    to_text(threshold), in_column(column), to_text(least), to_text(most)));
  }
  return {&column,
          {false, threshold},
          true,
          fmt::format("{} or more {}", to_text(threshold), in_column(column))};
}

}  // namespace

Label make_label(const Settings& settings, const Table& table, const Column& column, RowList rows) {
  // Two classes such as "<50" and "$50" are words. Among numbers, a rare word is a slip.
  const bool has_number =
      std::ranges::any_of(rows, [&](std::uint32_t row) { return !column.is_word[row]; });
  if (has_number && contents_of(column) == Contents::faulty_numbers) {
    throw BadInput(describe_faulty_number(table, column));
  }
  const std::string positive = to_text(settings.value("positive"));
  const double threshold = settings.number("threshold");
  if (std::isinf(threshold)) return label_by_class(positive, table, column, rows);
  if (!positive.empty()) {
    throw BadSetting("threshold", "threshold and positive both say which rows are +1; keep one");
  }
  return label_by_threshold(threshold, table, column, rows);
}

}  // namespace perfsweep::data
