#include "spec/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>
#include <span>

#include "data/data_set.hpp"
#include "perfsweep/problem.hpp"
#include "spec/later_keys.hpp"
#include "text/names.hpp"

namespace perfsweep::spec {
namespace {

// All keys share one name space, since any of them may go in [grid] and name a dimension.
void check_names(const std::vector<KeyTable>& tables, const ProblemKind& kind) {
  std::set<std::string> taken = {"kind", "file", "where", "seed", "seeds", "epsilon", "K", "T"};
  for (const KeyTable& table : tables) {
    for (const Key& key : table.keys) {
      const bool is_data_file = key.name == "file" && table.name == "data";
      if (!is_data_file && (!text::is_identifier(key.name) || !taken.insert(key.name).second)) {
        throw BadInput(fmt::format(
            "the problem \"{}\" cannot have a key \"{}\": the name is taken, or not an identifier",
            kind.name, key.name));
      }
    }
  }
}

std::string describe_range(const Key& key) {
  const std::string low = to_text(key.minimum);
  const std::string high = to_text(key.maximum);
  if (std::isinf(key.minimum)) return std::isinf(key.maximum) ? "" : " of at most " + high;
  if (std::isinf(key.maximum)) return (key.excludes_minimum ? " above " : " of at least ") + low;
  return key.excludes_minimum ? fmt::format(" above {} and at most {}", low, high)
                              : fmt::format(" from {} to {}", low, high);
}

}  // namespace

std::vector<Key> method_keys() {
  return {
      Key::number("step", 1, "scales the step size γ").above(0),
      Key::word("schedule", {"theorem", "constant", "inverse", "inverse-sqrt", "optimal"},
                "γ/step is 1/(K√T), 1, 1/(n + offset), 1/√(n + offset), or the bound's minimiser"),
      Key::number("offset", 0, "delays the falling schedules").at_least(0),
      Key::whole("batch", 1, "samples in a step").at_least(1).at_most(1e7).or_infinite("full"),
      {"init", Key::Type::numbers, std::vector<double>{}, "θ₀; the problem's own start if empty"},
      Key::number("radius", infinity, "of the ball to project on").above(0).or_infinite("none"),
      Key::word("geometry", {"euclidean", "entropy", "simplex"},
                "entropy is mirror descent on the simplex; simplex is Euclidean projection on it")};
}

std::vector<Key> record_keys() {
  return {Key::whole("checkpoints", 64, "measurements along a run").at_least(2).at_most(1e5),
          Key::flag("twin", false, "also run a twin whose data differ in one row")};
}

std::vector<Key> grid_keys() {
  return {Key::number("epsilon", 0, "the sensitivity").at_least(0),
          Key::whole("K", 1, "steps in a deployment").at_least(1).at_most(1e15),
          Key::whole("T", 0, "deployments").at_least(1).at_most(1e15),
          Key::whole("seeds", 1, "a count, a list or a range").at_least(0).at_most(1e15)};
}

std::vector<KeyTable> key_tables(const ProblemKind& kind, bool has_file) {
  std::vector<Key> data;
  if (kind.uses_data) data = has_file ? data::file_data_keys() : data::synthetic_data_keys();
  std::vector<KeyTable> tables = {
      {"problem", kind.keys}, {"data", data}, {"method", method_keys()}, {"record", record_keys()}};
  // A plug-in that was written before a key existed keeps its own key of that name.
  for (KeyTable& table : std::span(tables).subspan(1)) {
    std::erase_if(table.keys, [&kind](const Key& key) {
      return !is_original_key(key.name) && std::ranges::count(kind.keys, key.name, &Key::name) > 0;
    });
  }
  check_names(tables, kind);
  return tables;
}

std::string name_in_table(const Key& key) { return key.name == "data_seed" ? "seed" : key.name; }

bool can_be_axis(const Key& key) {
  using enum Key::Type;
  // A sweep reads its table once. A plug-in's own `header` has other words, and can be an axis.
  const bool decides_reading =
      key.name == "file" || (key.name == "header" && key.words == data::header_words);
  return key.type != numbers && key.type != wholes && key.type != columns && !decides_reading;
}

std::string describe_values(const Key& key) {
  const std::string range = describe_range(key);
  const std::string other = key.words.empty() ? "" : fmt::format(", or \"{}\"", key.words[0]);
  switch (key.type) {
    case Key::Type::flag:
      return "true or false";
    case Key::Type::number:
      return "a number" + range + other;
    case Key::Type::whole:
      return "a whole number" + range + other;
    case Key::Type::word:
      return fmt::format("one of {}", fmt::join(key.words, ", "));
    case Key::Type::text:
      return "text in quotes";
    case Key::Type::name_or_number:
      return "a name in quotes, or a number";
    case Key::Type::numbers:
      return "a list of numbers" + range;
    case Key::Type::wholes:
      return "a list of whole numbers" + range;
    case Key::Type::columns:
      return "a list of column names or numbers" + other;
  }
  return {};
}

std::string spell(const Key& key, const Value& value) {
  return value == Value(infinity) && !key.words.empty() ? key.words[0] : to_text(value);
}

}  // namespace perfsweep::spec
