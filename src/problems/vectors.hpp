#pragma once

#include <span>

#include "perfsweep/problem.hpp"

namespace perfsweep::problems {

/// A copy, never a map: Eigen's sums start at the first aligned entry, so their bits would depend
/// on a span's address.
inline Vector to_vector(std::span<const double> values) {
  return Eigen::Map<const Vector>(values.data(), static_cast<Eigen::Index>(values.size()));
}

inline std::span<double> span_of(Vector& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

/// A row as a Classifier takes it: its features, then its label.
inline Vector sample_of(const Rows& rows, std::size_t row) {
  const auto features = static_cast<Eigen::Index>(rows.features());
  Vector z(features + 1);
  z.head(features) = Eigen::Map<const Vector>(rows.x(row).data(), features);
  z[features] = rows.y(row);
  return z;
}

inline Vector normal_vector(Eigen::Index size, Random& random) {
  Vector vector(size);
  for (double& entry : vector) entry = random.normal();
  return vector;
}

}  // namespace perfsweep::problems
