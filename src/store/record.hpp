#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace perfsweep {

/// Result files store these numbers, so they never change.
enum class Status : std::int8_t {
  pending = 0,
  done = 1,
  diverged = 2,
  failed = 3,
  not_requested = 4
};

/// A diverged run is a result too.
inline bool is_finished(Status status) {
  return status == Status::done || status == Status::diverged;
}

/// A float64 variable that each run has.
struct Variable {
  enum class Shape { scalar, trace, parameter };

  std::string name;
  Shape shape;
  std::string meaning;
  bool operator==(const Variable&) const = default;
};

/// The variables of a sweep. A run's record is their values, one variable after another.
struct Layout {
  std::vector<Variable> variables;
  std::size_t checkpoints = 0;
  std::size_t parameters = 0;

  std::size_t width(const Variable& variable) const {
    if (variable.shape == Variable::Shape::scalar) return 1;
    return variable.shape == Variable::Shape::trace ? checkpoints : parameters;
  }
  std::size_t record_size() const {
    std::size_t size = 0;
    for (const Variable& variable : variables) size += width(variable);
    return size;
  }
  /// Null if there is no such variable.
  const Variable* find(const std::string& name) const {
    for (const Variable& variable : variables) {
      if (variable.name == name) return &variable;
    }
    return nullptr;
  }
  bool operator==(const Layout&) const = default;
};

}  // namespace perfsweep
