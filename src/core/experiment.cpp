#include "core/experiment.hpp"

#include <algorithm>

namespace perfsweep {
inline namespace core {

bool Experiment::is_rule_key(const std::string& name) const {
  return std::ranges::any_of(rules,
                             [&](const auto& rule) { return rule.second.keys.contains(name); });
}

Settings Experiment::used_settings(std::size_t variant) const {
  Settings all = settings(variant);
  if (!all.has("rule") || is_plugin_key("rule")) return all;
  const auto chosen = rules.find(all.word("rule"));
  const RuleRecord rule = chosen == rules.end() ? RuleRecord() : chosen->second;
  Settings::Map used = all.all();
  std::erase_if(used, [&](const auto& setting) {
    const std::string& key = setting.first;
    if (is_plugin_key(key)) return false;
    return rule.unused_keys.contains(key) || (is_rule_key(key) && !rule.keys.contains(key));
  });
  return Settings(std::move(used));
}

}  // namespace core
}  // namespace perfsweep
