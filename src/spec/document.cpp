#include "spec/document.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "perfsweep/error.hpp"
#include "text/names.hpp"

namespace perfsweep {
namespace {

std::string table_named(std::string_view name, const std::string& origin) {
  const std::vector<std::string> tables = {"problem", "data", "method", "record", "grid"};
  for (const std::string& table : tables) {
    if (same_name(table, name)) return table;
  }
  throw BadInput(fmt::format("{}: unknown table \"{}\"; {}", origin, name, suggest(name, tables)));
}

// toml++ limits nested lists, but recurses without limit over the parts of a dotted key.
void check_dotted_keys(std::string_view text, const std::string& name) {
  constexpr int most_parts = 64;
  int parts = 0;
  int line = 1;
  char previous = 0;
  for (const char c : text) {
    if (c == '.' && previous != '.' && ++parts > most_parts) {
      throw BadInput(fmt::format("{}:{}: a key has more than {} parts", name, line, most_parts));
    }
    // A number ends at a comma; so may a quoted part, which makes the next count too.
    if (c == '\n' || (c == ',' && previous != '"' && previous != '\'')) parts = 0;
    line += c == '\n' ? 1 : 0;
    previous = c;
  }
}

}  // namespace

void Entry::refuse(const std::string& cause) const { throw BadInput(origin + ": " + cause); }

Document::Document(std::string_view text, const std::string& name,
                   const std::vector<std::string>& overrides) {
  check_dotted_keys(text, name);
  try {
    parsed_.push_back(toml::parse(text));
  } catch (const toml::parse_error& error) {
    throw BadInput(fmt::format("{}:{}: not valid TOML (in UTF-8, with words in straight quotes): {}",
                               name, error.source().begin.line, error.description()));
  }
  const auto origin = [&name](const toml::key& key) {
    return fmt::format("{}:{}", name, key.source().begin.line);
  };
  for (const auto& [title, contents] : parsed_.back()) {
    if (!contents.is_table()) {
      throw BadInput(fmt::format(
          "{}: \"{}\" must be under [problem], [data], [method], [record] or [grid]", origin(title),
          title.str()));
    }
    const std::string table = table_named(title.str(), origin(title));
    for (const auto& [key, node] : *contents.as_table()) {
      entries_.push_back({table, std::string(key.str()), &node, origin(key)});
    }
  }
  std::ranges::stable_sort(entries_, {}, [](const Entry& entry) {
    return entry.node->source().begin.line;
  });
  for (const std::string& argument : overrides) add_override(argument);
}

void Document::add_override(const std::string& argument) {
  const std::string origin = "--set " + argument.substr(0, 100);
  const std::size_t equals = argument.find('=');
  const std::size_t dot = argument.find('.');
  if (equals == std::string::npos || dot > equals) {
    throw BadInput(origin + ": write table.key=VALUE, as in grid.seeds=8");
  }
  const std::string value = argument.substr(equals + 1);
  check_dotted_keys(value, "--set");
  try {
    parsed_.push_back(toml::parse("value = " + value));
  } catch (const toml::parse_error&) {
    // The shell has taken the quotes off: logistic, or [sigmoid,logistic].
    if (value.starts_with('[') && value.ends_with(']')) {
      toml::array items;
      for (const std::string& item : split_trimmed(value.substr(1, value.size() - 2), ',')) {
        try {
          items.push_back(*toml::parse("value = " + item).get("value"));
        } catch (const toml::parse_error&) {
          items.push_back(item);
        }
      }
      parsed_.push_back(toml::table{{"value", items}});
    } else {
      parsed_.push_back(toml::table{{"value", value}});
    }
  }
  entries_.push_back({table_named(argument.substr(0, dot), origin),
                      split_trimmed(argument.substr(dot + 1, equals - dot - 1), '=')[0],
                      parsed_.back().get("value"), origin, true});
}

const Entry* Document::find(std::string_view table, std::string_view key) const {
  const auto found = std::find_if(entries_.rbegin(), entries_.rend(), [&](const Entry& entry) {
    return entry.table == table && same_name(entry.key, key);
  });
  return found == entries_.rend() ? nullptr : &*found;
}

}  // namespace perfsweep
