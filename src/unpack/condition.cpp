#include "unpack/condition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <span>

#include "perfsweep/error.hpp"
#include "spec/where.hpp"

namespace perfsweep::unpack {
namespace {

template <class Number>
Axis axis_of(const char* name, const std::vector<Number>& numbers) {
  Axis axis{name, {}};
  axis.values.reserve(numbers.size());
  for (const Number number : numbers) axis.values.emplace_back(static_cast<double>(number));
  return axis;
}

std::string any_of(const std::vector<std::string>& terms) {
  return terms.size() == 1 ? terms[0] : fmt::format("({})", fmt::join(terms, " || "));
}

std::string operand(const Value& value) {
  const auto* word = std::get_if<std::string>(&value);
  if (word == nullptr) return to_text(value);
  return fmt::format("{0}{1}{0}", word->find('\'') == std::string::npos ? '\'' : '"', *word);
}

// That the axis has one of the values at these positions. Neighbouring numbers become a range.
std::string membership(const Axis& axis, const std::vector<std::size_t>& positions) {
  const bool is_numeric = std::ranges::all_of(
      axis.values, [](const Value& value) { return std::holds_alternative<double>(value); });
  std::vector<std::string> terms;
  for (std::size_t first = 0, last = 0; first < positions.size(); first = ++last) {
    while (is_numeric && last + 1 < positions.size() && positions[last + 1] == positions[last] + 1)
      ++last;
    const std::string low = operand(axis.values[positions[first]]);
    const std::string high = operand(axis.values[positions[last]]);
    if (first == last) {
      terms.push_back(fmt::format("{} == {}", axis.name, low));
    } else if (positions[first] == 0) {
      terms.push_back(fmt::format("{} <= {}", axis.name, high));
    } else if (positions[last] + 1 == axis.values.size()) {
      terms.push_back(fmt::format("{} >= {}", axis.name, low));
    } else {
      terms.push_back(fmt::format("{0} >= {1} && {0} <= {2}", axis.name, low, high));
    }
  }
  return any_of(terms);
}

// `marks` has a 1 for each wanted run over these axes, and at least one. Values of the first axis
// whose runs are marked alike share a term.
std::string condition_over(std::span<const Axis> axes, std::string_view marks) {
  if (marks.find('0') == std::string_view::npos) return "";
  const Axis& axis = axes.front();
  const std::size_t width = marks.size() / axis.values.size();
  std::map<std::string_view, std::vector<std::size_t>, std::greater<>> alike;
  for (std::size_t position = 0; position < axis.values.size(); ++position) {
    const std::string_view part = marks.substr(position * width, width);
    if (part.find('1') != std::string_view::npos) alike[part].push_back(position);
  }
  std::vector<std::string> terms;
  for (const auto& [part, positions] : alike) {
    std::string rest = condition_over(axes.subspan(1), part);
    if (positions.size() == axis.values.size()) return rest;
    terms.push_back(membership(axis, positions) + (rest.empty() ? "" : " && ") + rest);
  }
  return any_of(terms);
}

}  // namespace

std::optional<std::string> condition_for(const Experiment& experiment,
                                         const std::vector<bool>& wanted) {
  const Grid& grid = experiment.grid;
  std::vector<Axis> axes = grid.extra;
  axes.insert(axes.end(), {axis_of("epsilon", grid.epsilon), axis_of("K", grid.K),
                           axis_of("T", grid.T), axis_of("seed", grid.seeds)});
  std::string marks(wanted.size(), '0');
  std::ranges::transform(wanted, marks.begin(),
                         [](bool is_wanted) { return is_wanted ? '1' : '0'; });
  if (marks.find('1') == std::string::npos) return {};
  std::string condition = condition_over(axes, marks);
  try {
    if (condition.empty() || spec::runs_where(condition, experiment) == wanted) return condition;
  } catch (const BadInput&) {
    return {};  // It is longer than a formula may be.
  }
  return {};
}

}  // namespace perfsweep::unpack
