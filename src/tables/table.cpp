#include "tables/table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tables/rounding.hpp"

namespace perfsweep::tables {
namespace {

using Line = std::vector<std::string>;

struct Column {
  std::string heading;
  std::vector<Entry> entries;

  bool has_estimates() const {
    return std::ranges::any_of(
        entries, [](const Entry& entry) { return std::holds_alternative<rates::Estimate>(entry); });
  }
};

bool is_blank(const Entry& entry) {
  const auto* estimate = std::get_if<rates::Estimate>(&entry);
  return estimate != nullptr ? !std::isfinite(estimate->value) : entry.index() == 0;
}

bool is_control(char letter) { return static_cast<unsigned char>(letter) < ' '; }

std::string latex_text(std::string_view text) {
  // Braces keep a leading [ or * from being read as part of the \\ before it, and part ligatures.
  static const std::map<char, std::string_view> commands = {{'\\', "\\textbackslash{}"},
                                                            {'~', "\\textasciitilde{}"},
                                                            {'^', "\\textasciicircum{}"},
                                                            {'<', "\\textless{}"},
                                                            {'>', "\\textgreater{}"},
                                                            {'|', "\\textbar{}"},
                                                            {'[', "{[}"},
                                                            {'*', "{*}"},
                                                            {'`', "{`}"}};
  std::string safe;
  for (const char letter : text) {
    if (commands.contains(letter)) {
      safe += commands.at(letter);
      continue;
    }
    if (std::string_view("&%$#_{}").find(letter) != std::string_view::npos) safe += '\\';
    if (letter == '-' && safe.ends_with('-')) safe += "{}";
    safe += is_control(letter) ? ' ' : letter;
  }
  return safe;
}

std::string latex_heading(const std::string& heading) {
  if (heading == "epsilon") return "$\\varepsilon$";
  return heading == "K" || heading == "T" ? fmt::format("${}$", heading) : latex_text(heading);
}

std::string latex_number(double number) {
  std::string brief = fmt::format("{:.6g}", number);
  const std::size_t mark = brief.find('e');
  if (mark == std::string::npos) return brief;
  std::string power = fmt::format("10^{{{}}}", std::stoi(brief.substr(mark + 1)));
  if (brief.starts_with("1e")) return power;
  const bool is_count = number == std::floor(number) && std::abs(number) < 1e15;
  return is_count ? to_text(number) : brief.substr(0, mark) + " \\times " + power;
}

std::string latex_entry(const Entry& entry) {
  if (is_blank(entry)) return "--";
  if (const auto* value = std::get_if<Value>(&entry)) {
    const double* number = std::get_if<double>(value);
    return number != nullptr ? fmt::format("${}$", latex_number(*number))
                             : latex_text(to_text(*value));
  }
  const auto [value, low, high, exponent] = rounded(std::get<rates::Estimate>(entry));
  return fmt::format("${}{}{}$", value, low == high ? "" : fmt::format("\\ [{}, {}]", low, high),
                     exponent == 0 ? "" : fmt::format(" \\times 10^{{{}}}", exponent));
}

std::string markdown_text(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&~$!#").find(letter) != std::string_view::npos) safe += '\\';
    safe += is_control(letter) ? ' ' : letter;
  }
  return safe;
}

// The value and the two ends, each as a number that any program reads.
Line plain_numbers(const Entry& entry) {
  if (is_blank(entry)) return {"", "", ""};
  const Rounded digits = rounded(std::get<rates::Estimate>(entry));
  Line numbers = {digits.value, digits.low, digits.high};
  for (std::string& number : numbers) {
    if (!number.empty() && digits.exponent != 0) number += fmt::format("e{}", digits.exponent);
  }
  return numbers;
}

std::string markdown_entry(const Entry& entry) {
  if (is_blank(entry)) return "–";
  if (const auto* value = std::get_if<Value>(&entry)) return markdown_text(to_text(*value));
  const Line numbers = plain_numbers(entry);
  if (numbers[1] == numbers[2]) return numbers[0];
  return fmt::format("{} [{}, {}]", numbers[0], numbers[1], numbers[2]);
}

template <class Heading, class Cell>
std::vector<Line> lines_of(const std::vector<Column>& columns, Heading heading, Cell cell) {
  std::vector<Line> lines(1 + columns.front().entries.size());
  for (const Column& column : columns) {
    lines[0].push_back(heading(column.heading));
    for (std::size_t row = 1; row < lines.size(); ++row) {
      lines[row].push_back(cell(column.entries[row - 1]));
    }
  }
  return lines;
}

// A column of a paper is narrow, so an axis with one value goes into a comment.
std::string as_latex(const std::vector<Column>& all, std::size_t axes) {
  std::string text;
  std::vector<Column> columns;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto is_first = [&](const Entry& entry) {
      return std::get<Value>(entry) == std::get<Value>(all[i].entries.front());
    };
    if (i < axes && std::ranges::all_of(all[i].entries, is_first)) {
      text += fmt::format("% {} = {}\n", all[i].heading, markdown_entry(all[i].entries.front()));
    } else {
      columns.push_back(all[i]);
    }
  }
  const std::vector<Line> lines = lines_of(columns, latex_heading, latex_entry);
  text += fmt::format("\\begin{{tabular}}{{{}}}\n\\toprule\n", std::string(columns.size(), 'l'));
  for (const Line& line : lines) {
    text += fmt::format("{} \\\\\n", fmt::join(line, " & "));
    if (&line == &lines.front()) text += "\\midrule\n";
  }
  return text + "\\bottomrule\n\\end{tabular}\n";
}

std::string as_markdown(const std::vector<Column>& columns) {
  std::vector<Line> lines = lines_of(columns, markdown_text, markdown_entry);
  lines.insert(lines.begin() + 1, Line(columns.size(), "---"));
  std::string text;
  for (const Line& line : lines) text += fmt::format("| {} |\n", fmt::join(line, " | "));
  return text;
}

std::string as_csv(const std::vector<Column>& columns) {
  std::vector<Line> lines(1 + columns.front().entries.size());
  for (const Column& column : columns) {
    const bool has_estimates = column.has_estimates();
    for (const std::string& suffix : has_estimates ? Line{"", " low", " high"} : Line{""}) {
      std::string heading = column.heading + suffix;
      std::ranges::replace(heading, ' ', '_');
      lines[0].push_back(csv_text(heading));
    }
    for (std::size_t row = 1; row < lines.size(); ++row) {
      const Entry& entry = column.entries[row - 1];
      const auto* value = std::get_if<Value>(&entry);
      if (has_estimates) {
        std::ranges::copy(plain_numbers(entry), std::back_inserter(lines[row]));
      } else if (value != nullptr && std::holds_alternative<std::string>(*value)) {
        lines[row].push_back(csv_text(to_text(*value)));
      } else {
        lines[row].push_back(value != nullptr ? to_text(*value) : "");
      }
    }
  }
  std::string text;
  for (const Line& line : lines) text += fmt::format("{}\n", fmt::join(line, ","));
  return text;
}

}  // namespace

// A spreadsheet takes a cell that starts with = + - or @ for a formula; an apostrophe keeps it
// text.
std::string csv_text(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of("\",;\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

void Table::add(const rates::At& at, std::vector<Field> fields) {
  axes_ = at.size();
  std::vector<Field>& row = rows_.emplace_back();
  for (const auto& [axis, value] : at) row.push_back({axis, value});
  std::ranges::move(fields, std::back_inserter(row));
}

std::string Table::written_as(Format format) const {
  if (rows_.empty()) return "";
  std::vector<Column> columns;
  for (std::size_t i = 0; i < rows_.front().size(); ++i) {
    Column column{rows_.front()[i].heading, {}};
    for (const std::vector<Field>& row : rows_) column.entries.push_back(row[i].entry);
    if (!std::ranges::all_of(column.entries, is_blank)) columns.push_back(std::move(column));
  }
  if (format == Format::latex) return as_latex(columns, axes_);
  return format == Format::markdown ? as_markdown(columns) : as_csv(columns);
}

}  // namespace perfsweep::tables
