#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfsweep::text {

/// How many letters must be added, removed, replaced or swapped with a neighbour, in any case.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The end of a message about an unknown name: `did you mean "x"? (valid: x, y, z)`, or the
/// list alone where no name is near.
std::string suggest(std::string_view unknown, const std::vector<std::string>& valid);

/// The path with a leading `~/` expanded. A shell leaves it as it is in quotes and after a `=`.
std::string with_home(const std::string& path);

/// Equal but for letter case.
bool same_name(std::string_view a, std::string_view b);

/// A letter, then letters, digits and underscores: safe in a formula, a CSV header and HDF5.
bool is_identifier(std::string_view name);

/// The parts between separators, without the spaces round them. There is at least one.
std::vector<std::string> split_trimmed(const std::string& text, char separator);

}  // namespace perfsweep::text
