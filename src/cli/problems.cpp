#include <fmt/format.h>

#include "cli/commands.hpp"
#include "data/data_set.hpp"
#include "problems/registry.hpp"
#include "rules/registry.hpp"
#include "spec/keys.hpp"
#include "spec/kinds.hpp"
#include "spec/tracing.hpp"
#include "text/names.hpp"

namespace perfsweep::cli {
namespace {

void print_keys(const std::string& title, const std::vector<Key>& keys) {
  fmt::print("{}\n", title);
  for (const Key& key : keys) {
    const bool quoted = key.type == Key::Type::text || key.type == Key::Type::name_or_number;
    const std::string fallback =
        quoted ? '"' + to_text(key.fallback) + '"' : spec::spell(key, key.fallback);
    fmt::print("  {:<26} {}\n  {:<26} ({})\n", spec::name_in_table(key) + " = " + fallback,
               key.help, "", spec::describe_values(key));
  }
  fmt::print("\n");
}

void print_problem(const ProblemKind& kind) {
  print_keys(
      fmt::format("{}: {}{}", kind.name, kind.summary, kind.uses_data ? "; takes [data]" : ""),
      kind.keys);
}

void print_rule(const RuleKind& kind) {
  print_keys(fmt::format("rule {}: {}", kind.name, kind.summary), kind.keys);
}

void print_one(const std::string& name) {
  if (spec::is_python_class(name)) {
    spec::Tracer tracer;
    const spec::DescribedClass described = spec::describe_class(tracer, name, "class");
    return print_keys(described.name + ": " + described.summary, described.keys);
  }
  if (spec::is_plugin_path(name)) {
    return spec::is_rule_plugin(name) ? print_rule(spec::load_rule_plugin(name))
                                      : print_problem(spec::load_problem_plugin(name));
  }
  for (const RuleKind& kind : rules::built_in_rules()) {
    if (text::same_name(kind.name, name)) return print_rule(kind);
  }
  print_problem(spec::find_problem(name));
}

int problems_command(const std::string& name) {
  if (!name.empty()) {
    print_one(name);
    return exit_status::success;
  }
  for (const ProblemKind& kind : problems::built_in_problems()) print_problem(kind);
  print_keys("[problem], of every kind", spec::population_keys());
  for (const RuleKind& kind : rules::built_in_rules()) print_rule(kind);
  print_keys("[data], from a file", data::file_data_keys());
  print_keys("[data], synthetic", data::synthetic_data_keys());
  print_keys("[method]", spec::method_keys());
  std::vector<Key> record = spec::record_keys();
  record.push_back(spec::keep_table_key());
  print_keys("[record]", record);
  return exit_status::success;
}

}  // namespace

Action define_problems(CLI::App& command) {
  const auto kind = std::make_shared<std::string>();
  command.add_option("KIND", *kind, "Only this problem, rule or plug-in");
  return [kind] { return problems_command(*kind); };
}

}  // namespace perfsweep::cli
