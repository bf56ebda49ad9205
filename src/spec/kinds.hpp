#pragma once

#include <filesystem>
#include <string>

#include "perfsweep/problem.hpp"
#include "perfsweep/rule.hpp"

/// From the value of `kind` or `rule` to the code that it names.
namespace perfsweep::spec {

/// Whether the value is the path of a plug-in rather than a built-in name.
inline bool is_plugin_path(const std::string& value) {
  return value.find('/') != std::string::npos || value.ends_with(".so");
}

/// Both throw BadInput, with the valid names, for an unknown one. Letter case does not matter.
const ProblemKind& find_problem(const std::string& name);
const RuleKind& find_rule(const std::string& name);

/// Load a shared library that was made with PERFSWEEP_PLUGIN or PERFSWEEP_RULE_PLUGIN. It stays
/// loaded until the program ends. Both throw BadInput.
ProblemKind load_problem_plugin(const std::filesystem::path& path);
RuleKind load_rule_plugin(const std::filesystem::path& path);
/// Whether the library has a rule and no problem.
bool is_rule_plugin(const std::filesystem::path& path);

/// Throws BadInput if a rule of the user's has the name of a built-in one, letter for letter.
void check_rule_name(const std::string& name);

/// A hash of the plug-in's file.
std::string plugin_hash(const std::filesystem::path& path);

}  // namespace perfsweep::spec
