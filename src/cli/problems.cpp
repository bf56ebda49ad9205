#include <fmt/format.h>

#include "cli/commands.hpp"
#include "data/data_set.hpp"
#include "problems/registry.hpp"
#include "spec/keys.hpp"

namespace perfsweep {
namespace {

void print_keys(const std::string& title, const std::vector<Key>& keys) {
  fmt::print("{}\n", title);
  for (const Key& key : keys) {
    const bool quoted = key.type == Key::Type::text || key.type == Key::Type::name_or_number;
    const std::string fallback =
        quoted ? '"' + to_text(key.fallback) + '"' : spell(key, key.fallback);
    fmt::print("  {:<26} {}\n  {:<26} ({})\n", name_in_table(key) + " = " + fallback, key.help, "",
               describe_values(key));
  }
  fmt::print("\n");
}

void print_problem(const ProblemKind& kind) {
  print_keys(
      fmt::format("{}: {}{}", kind.name, kind.summary, kind.uses_data ? "; takes [data]" : ""),
      kind.keys);
}

}  // namespace

int problems_command(const std::string& plugin) {
  if (!plugin.empty()) {
    print_problem(is_plugin_path(plugin) ? load_plugin(plugin) : find_problem(plugin));
    return exit_status::success;
  }
  for (const ProblemKind& kind : built_in_problems()) print_problem(kind);
  print_keys("[data], from a file", file_data_keys());
  print_keys("[data], synthetic", synthetic_data_keys());
  print_keys("[method]", method_keys());
  print_keys("[record]", record_keys());
  return exit_status::success;
}

}  // namespace perfsweep
