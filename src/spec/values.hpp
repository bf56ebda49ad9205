#pragma once

#include <vector>

#include "perfsweep/settings.hpp"
#include "spec/document.hpp"

namespace perfsweep::spec {

inline constexpr std::size_t longest_axis = 10'000'000;

/// The entry's value, checked against the key. Numbers are rounded to 15 significant digits, so
/// that 0.1 + 0.2 from a range and 0.3 from a list are one value.
Value read_value(const Entry& entry, const Key& key);

/// A close lower bound on how many values `read_axis` gives, found without listing a range.
double least_axis_length(const Entry& entry, const Key& key);

/// The value of an entry that must be text.
std::string text_of(const Entry& entry);

/// A value, a list or a range, sorted and free of duplicates.
std::vector<Value> read_axis(const Entry& entry, const Key& key);

}  // namespace perfsweep::spec
