#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfsweep {

/// The end of a message about an unknown name: `did you mean "x"? (valid: x, y, z)`.
std::string suggest(std::string_view unknown, const std::vector<std::string>& valid);

}  // namespace perfsweep
