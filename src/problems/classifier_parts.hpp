#pragma once

#include <algorithm>
#include <cmath>

#include "problems/vectors.hpp"

namespace perfsweep::problems {

/// 1 / (1 + e⁻ᵘ), without overflow.
inline double sigmoid(double u) {
  const double small = std::exp(-std::abs(u));
  return (u >= 0 ? 1 : small) / (1 + small);
}

/// log(1 + eᵘ), without overflow.
inline double softplus(double u) { return std::max(u, 0.0) + std::log1p(std::exp(-std::abs(u))); }

/// Which rows and features respond to a deployment.
struct Movers {
  explicit Movers(const Context& context)
      : only_positive(context.settings.word("movers") == "positive"),
        features(to_vector(context.moving)) {}

  bool move(double label) const { return !only_positive || label > 0; }

  bool only_positive;
  /// 1 for a feature that moves, 0 for one that stays.
  Vector features;
};

/// `own`, followed by the keys that `linear` and `network` share.
inline std::vector<Key> with_classifier_keys(std::vector<Key> own) {
  own.push_back(Key::number("l2", 0, "adds (l2/2)‖θ‖² to the loss").at_least(0));
  own.push_back(Key::word("movers", {"all", "positive"}, "the rows that respond"));
  own.push_back({"features", Key::Type::columns, std::vector<double>{},
                 "the columns that move, by name or number from 1; all if left out"});
  return own;
}

}  // namespace perfsweep::problems
