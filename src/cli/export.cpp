#include <fmt/format.h>

#include <cmath>

#include "cli/commands.hpp"
#include "core/target.hpp"
#include "store/reader.hpp"

namespace perfsweep::cli {
namespace {

// A spreadsheet takes a cell that starts with = + - or @ for a formula; an apostrophe keeps it
// text.
std::string text_cell(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of("\",;\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string variant_cells(const Grid& grid, std::size_t variant) {
  std::string cells;
  for (const auto& [name, value] : grid.values_of(variant)) {
    cells +=
        std::holds_alternative<std::string>(value) ? text_cell(to_text(value)) : to_text(value);
    cells += ',';
  }
  return cells;
}

int export_command(const std::string& path) {
  const store::ResultReader file(path);
  const Grid& grid = file.experiment().grid;
  for (const Axis& axis : grid.extra) fmt::print("{},", text_cell(axis.name));
  fmt::print("epsilon,K,T,seed,status");
  std::vector<std::vector<double>> columns;
  for (const Variable::Shape shape : {Variable::Shape::trace, Variable::Shape::scalar}) {
    for (const Variable& variable : file.layout().variables) {
      if (variable.shape != shape) continue;
      fmt::print(",{}", text_cell(variable.name));
      columns.push_back(file.final_values(variable));
    }
  }
  fmt::print(",kernel,failure\n");

  const std::vector<std::int8_t> kernels = file.kernels();
  const std::vector<std::int8_t> failures = file.failures();
  const std::vector<std::string> messages = file.failure_messages();
  std::vector<std::string> variants(grid.variants());
  for (std::size_t i = 0; i < variants.size(); ++i) variants[i] = variant_cells(grid, i);
  for (std::size_t run = 0; run < file.status().size(); ++run) {
    const Status status = file.status()[run];
    if (status == Status::not_requested) continue;
    const Place at = grid.place_of(run);
    std::string row = fmt::format(
        "{}{},{},{},{},{}", variants[at.variant], grid.epsilon[at.epsilon], grid.K[at.K],
        grid.T[at.T], grid.seeds[at.seed], status_names.at(static_cast<std::size_t>(status)));
    for (const std::vector<double>& column : columns) {
      row += ',';
      if (is_finished(status) && !std::isnan(column[run]))
        fmt::format_to(std::back_inserter(row), "{}", column[run]);
    }
    const auto message = static_cast<std::uint8_t>(failures[run]);
    fmt::print(
        "{},{},{}\n", row, is_finished(status) ? name_of(static_cast<Target>(kernels[run])) : "",
        status == Status::failed && message < messages.size() ? text_cell(messages[message]) : "");
  }
  return exit_status::success;
}

}  // namespace

Action define_export(CLI::App& command) {
  const auto file = std::make_shared<std::string>();
  add_result_file(command, *file);
  return [file] { return export_command(*file); };
}

}  // namespace perfsweep::cli
