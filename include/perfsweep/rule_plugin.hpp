#pragma once

#include "perfsweep/plugin_version.hpp"
#include "perfsweep/rule.hpp"

/// Makes the class TYPE the rule of this shared library, which `rule` names by its path.
#define PERFSWEEP_RULE_PLUGIN(TYPE, NAME, SUMMARY)                                \
  extern "C" __attribute__((visibility("default"))) void perfsweep_describe_rule( \
      perfsweep::RuleKind* kind) {                                                \
    *kind = perfsweep::describe_rule<TYPE>(NAME, SUMMARY);                        \
  }
