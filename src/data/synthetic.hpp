#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/data_set.hpp"
#include "perfsweep/random.hpp"

namespace perfsweep::data {

/// x ~ U[−1, 1]ᵈ and y = sign⟨x, θ°⟩ with θ° ~ N(0, I); then a fraction of the labels is flipped.
DataSet synthetic_data_set(const Settings& settings);

/// How many of `rows` the key `test_fraction` holds back. Throws BadSetting if none would be left.
std::size_t test_row_count(const Settings& settings, std::size_t rows);

/// Marks `count` of `rows` rows, each such set being equally likely.
std::vector<bool> random_subset(std::size_t count, std::size_t rows, Random random);

}  // namespace perfsweep::data
