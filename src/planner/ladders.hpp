#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

// All curves climb the same two ladders, so that the axes of the file stay short, and so that a
// cell is looked at only once in each octave of seeds.
namespace perfsweep::planner {

/// The next number of seeds after `seeds`, from 10, 20, 40, … and `most`. It is about `factor`
/// times as many, but at most four times, since a few seeds tell poorly how many are needed. It is
/// `seeds` at the limit.
std::size_t next_seeds(std::size_t seeds, double factor, std::size_t most);

/// The first of 10, 20, 40, … that is at least this share of `seeds`, or else `seeds`.
std::size_t fewer_seeds(std::size_t seeds, double share);

/// The values after `T` from 1, 3, 10, 30, … and `largest`, each about half a decade after the
/// last.
std::vector<std::int64_t> larger_T(std::int64_t T, std::int64_t largest);

}  // namespace perfsweep::planner
