#pragma once

#include <algorithm>
#include <cmath>

#include "core/classifiers.hpp"
#include "problems/vectors.hpp"

namespace perfsweep::problems {

/// 1 / (1 + e⁻ᵘ), without overflow.
inline double sigmoid(double u) {
  const double small = std::exp(-std::abs(u));
  return (u >= 0 ? 1 : small) / (1 + small);
}

/// log(1 + eᵘ), without overflow.
inline double softplus(double u) { return std::max(u, 0.0) + std::log1p(std::exp(-std::abs(u))); }

/// The values of the keys that `with_classifier_keys` adds.
inline ClassifierSettings classifier_settings(const Context& context) {
  return {context.settings.number("l2"), movers_choices.in(context.settings), context.moving};
}

/// `own`, followed by the keys that `linear` and `network` share.
inline std::vector<Key> with_classifier_keys(std::vector<Key> own) {
  own.push_back(Key::number("l2", 0, "adds (l2/2)‖θ‖² to the loss").at_least(0));
  own.push_back(movers_choices.key("the rows that respond"));
  own.push_back({"features", Key::Type::columns, std::vector<double>{},
                 "the columns that move, by name or number from 1; all if left out"});
  return own;
}

}  // namespace perfsweep::problems
