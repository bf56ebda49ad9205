#include "data/records.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <utility>

#include "data/cell.hpp"
#include "data/table.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::data {
namespace {

struct RowInProgress {
  CsvRecord& record;
  std::size_t filled = 0;
  bool ended = false;
};

// The record's strings are overwritten, not made anew, which saves an allocation a cell.
void add_cell(void* bytes, std::size_t size, void* state) {
  auto& row = *static_cast<RowInProgress*>(state);
  const std::size_t index = row.record.written++;
  if (index >= most_columns) return;
  if (index == row.record.cells.size()) row.record.cells.emplace_back();
  row.record.cells[index] = trimmed({static_cast<const char*>(bytes), size});
  if (!row.record.cells[index].empty()) row.filled = index + 1;
}

void end_row(int /*terminator*/, void* state) { static_cast<RowInProgress*>(state)->ended = true; }

// libcsv takes one character for a delimiter, so each run of blanks outside quotes becomes a tab.
std::string with_tabs_for_blanks(std::string_view line) {
  line = trimmed(line);
  if (line.starts_with("# ")) line = trimmed(line.substr(2));  // numpy.savetxt's header
  std::string tabbed;
  bool quoted = false;
  for (const char letter : line) {
    quoted = quoted != (letter == '"');
    if (quoted || (letter != ' ' && letter != '\t')) {
      tabbed += letter;
    } else if (!tabbed.ends_with('\t')) {
      tabbed += '\t';
    }
  }
  return tabbed + '\n';
}

void free_parser(csv_parser* parser) {
  csv_free(parser);
  delete parser;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  std::size_t size =
      std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
  size += text.substr(size).starts_with("\r\n") ? 2 : 1;
  const std::string_view line = text.substr(0, size);
  text.remove_prefix(line.size());
  return line;
}

CsvReader::CsvReader(std::string_view text, char delimiter, std::string source)
    : rest_(text),
      source_(std::move(source)),
      by_blanks_(delimiter == ' '),
      parser_(new csv_parser{}, free_parser) {
  csv_init(parser_.get(), CSV_REPALL_NL);
  csv_set_delim(parser_.get(), by_blanks_ ? '\t' : delimiter);
  csv_set_blk_size(parser_.get(), longest_row / 16);
}

bool CsvReader::next(CsvRecord& record) {
  while (!rest_.empty()) {
    read_row(record);
    if (!record.cells.empty()) return true;
  }
  return false;
}

// libcsv is given a line at a time, so that the line of each row is known.
void CsvReader::read_row(CsvRecord& record) {
  RowInProgress row{record};
  record.line = lines_read_ + 1;
  record.written = 0;
  const auto parse = [&](std::string_view bytes) {
    csv_parse(parser_.get(), bytes.data(), bytes.size(), add_cell, end_row, &row);
    if (csv_error(parser_.get()) != CSV_SUCCESS) throw std::bad_alloc();
  };
  for (std::size_t size = 0; !row.ended;) {
    const std::string_view line = take_line(rest_);
    ++lines_read_;
    if (size > 0 && (line.empty() || size + line.size() > longest_row)) {
      throw BadInput(fmt::format("{}, line {}, column {}: a quote is opened and never closed",
                                 source_, record.line, record.written + 1));
    }
    size += line.size();
    if (size > longest_row) {
      throw BadInput(fmt::format("{}, line {}: the row is longer than the limit of {} bytes",
                                 source_, record.line, longest_row));
    }
    if (by_blanks_) {
      parse(with_tabs_for_blanks(line));
    } else {
      parse(line);
      if (!line.ends_with('\n')) parse("\n");
    }
  }
  if (record.written > most_columns) {
    throw BadInput(fmt::format("{}, line {}: {} columns are more than the limit of {}", source_,
                               record.line, record.written, most_columns));
  }
  record.cells.resize(row.filled);
}

}  // namespace perfsweep::data
