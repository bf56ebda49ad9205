#pragma once

#include <string>

#include "core/experiment.hpp"
#include "core/target.hpp"
#include "perfsweep/rule.hpp"

namespace perfsweep::kernels {

/// A rule that was written in Python, which runs its traced step in the lanes of `target`.
RuleKind traced_rule(const std::string& name, const RuleRecord& record, Target target);

}  // namespace perfsweep::kernels
