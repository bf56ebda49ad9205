#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "core/words.hpp"
#include "perfsweep/domain.hpp"
#include "perfsweep/rows.hpp"

namespace perfsweep {
inline namespace core {

enum class Precision { float64, float32 };

inline constexpr Choices<Precision, 2> precisions = {"precision", {"double", "single"}};

/// `Real` is double or float.
template <class Real>
using Aligned = std::vector<Real, CacheLineAllocator<Real>>;

/// The smallest θᵢ that an entropy step leaves.
template <class Real>
inline constexpr double smallest_weight = std::max<double>(Domain::smallest_weight,
                                                           std::numeric_limits<Real>::min());

}  // namespace core
}  // namespace perfsweep
