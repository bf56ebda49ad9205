#include "spec/kinds.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "data/table.hpp"
#include "perfsweep/version.hpp"
#include "problems/registry.hpp"
#include "rules/registry.hpp"
#include "spec/later_keys.hpp"
#include "text/hash.hpp"
#include "text/names.hpp"

namespace perfsweep::spec {
namespace {

constexpr const char* problem_symbol = "perfsweep_describe";
constexpr const char* rule_symbol = "perfsweep_describe_rule";

template <class Kind>
const Kind& find_kind(const std::vector<Kind>& kinds, const char* noun, const std::string& name) {
  std::vector<std::string> names;
  for (const Kind& kind : kinds) {
    if (text::same_name(kind.name, name)) return kind;
    names.push_back(kind.name);
  }
  throw BadInput(fmt::format("unknown {} \"{}\"; {}", noun, name, text::suggest(name, names)));
}

void* open_plugin(const std::filesystem::path& path) {
  const std::string name = std::filesystem::absolute(path).string();
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw BadInput(fmt::format("cannot load the plug-in {}", dlerror()));
  const auto version = reinterpret_cast<const char* (*)()>(dlsym(library, "perfsweep_version"));
  if (version != nullptr && version() != std::string_view(PERFSWEEP_VERSION)) {
    throw BadInput(
        fmt::format("the plug-in {} was built for perfsweep {}, and this is {}; build it again",
                    name, version(), PERFSWEEP_VERSION));
  }
  return library;
}

template <class Kind>
Kind load_kind(const std::filesystem::path& path, const char* symbol, const char* macro) {
  const auto describe = reinterpret_cast<void (*)(Kind*)>(dlsym(open_plugin(path), symbol));
  if (describe == nullptr) {
    throw BadInput(
        fmt::format("{} is not a plug-in of this sort: it lacks a {} line", path.string(), macro));
  }
  Kind kind;
  describe(&kind);
  return kind;
}

}  // namespace

const ProblemKind& find_problem(const std::string& name) {
  return find_kind(problems::built_in_problems(), "problem", name);
}

const RuleKind& find_rule(const std::string& name) {
  return find_kind(rules::built_in_rules(), "rule", name);
}

ProblemKind load_problem_plugin(const std::filesystem::path& path) {
  auto kind = load_kind<ProblemKind>(path, problem_symbol, "PERFSWEEP_PLUGIN");
  // A plug-in may be older than the built-in problem whose name it shares.
  if (is_original_problem(kind.name)) {
    throw BadInput(
        fmt::format("the plug-in {} calls its problem \"{}\", as a built-in one is called; give it "
                    "another name",
                    path.string(), kind.name));
  }
  return kind;
}

void check_rule_name(const std::string& name) {
  if (std::ranges::count(rules::built_in_rules(), name, &RuleKind::name) == 0) return;
  throw BadInput(
      fmt::format("a built-in rule is called \"{}\" too; give yours another name", name));
}

RuleKind load_rule_plugin(const std::filesystem::path& path) {
  auto kind = load_kind<RuleKind>(path, rule_symbol, "PERFSWEEP_RULE_PLUGIN");
  check_rule_name(kind.name);
  return kind;
}

bool is_rule_plugin(const std::filesystem::path& path) {
  void* library = open_plugin(path);
  return dlsym(library, rule_symbol) != nullptr && dlsym(library, problem_symbol) == nullptr;
}

std::string plugin_hash(const std::filesystem::path& path) {
  constexpr std::size_t largest_plugin = 1 << 30;
  return text::hash_of(data::read_file(path, largest_plugin));
}

}  // namespace perfsweep::spec
