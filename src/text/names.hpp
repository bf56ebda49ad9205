#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfsweep {

/// The end of a message about an unknown name: `did you mean "x"? (valid: x, y, z)`.
std::string suggest(std::string_view unknown, const std::vector<std::string>& valid);

/// Equal but for letter case.
bool same_name(std::string_view a, std::string_view b);

}  // namespace perfsweep
