#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

namespace perfsweep {
inline namespace core {

/// Result files store these numbers, so they never change.
enum class Status : std::int8_t {
  pending = 0,
  done = 1,
  diverged = 2,
  failed = 3,
  not_requested = 4
};

inline constexpr std::array<std::string_view, 5> status_names = {"pending", "done", "diverged",
                                                                 "failed", "not_requested"};

/// A run has diverged once ‖θ‖ is above this.
inline constexpr double diverged_norm = 1e100;

/// A diverged run is a result too.
inline bool is_finished(Status status) {
  return status == Status::done || status == Status::diverged;
}

/// A float64 variable that each run has.
struct Variable {
  /// One number, one for each checkpoint, one for each parameter, or one for each of both.
  enum class Shape { scalar, trace, parameter, trajectory };

  std::string name;
  Shape shape;
  std::string meaning;

  bool has_checkpoints() const { return shape == Shape::trace || shape == Shape::trajectory; }
  bool has_parameters() const { return shape == Shape::parameter || shape == Shape::trajectory; }
  bool operator==(const Variable&) const = default;
};

/// The variables of a sweep. A run's record is their values, one variable after another.
struct Layout {
  std::vector<Variable> variables;
  std::size_t checkpoints = 0;
  std::size_t parameters = 0;

  std::size_t width(const Variable& variable) const {
    return (variable.has_checkpoints() ? checkpoints : 1) *
           (variable.has_parameters() ? parameters : 1);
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

  /// Where a variable starts in a record.
  std::size_t offset(const std::string& name) const {
    std::size_t start = 0;
    for (const Variable& variable : variables) {
      if (variable.name == name) return start;
      start += width(variable);
    }
    throw std::logic_error("no variable is named " + name);
  }
  /// Grows to hold the other layout's records too.
  void include(const Layout& other) {
    for (const Variable& variable : other.variables) {
      if (find(variable.name) == nullptr) variables.push_back(variable);
    }
    checkpoints = std::max(checkpoints, other.checkpoints);
    parameters = std::max(parameters, other.parameters);
  }
};

/// Copies records to a layout whose traces and θ are at least as long. A shorter trace repeats its
/// last value, as `t` does, and anything else that is missing is NaN. A variable that the new
/// layout lacks is left out.
class Widening {
 public:
  Widening(const Layout& from, const Layout& to);
  void append(const double* record, std::vector<double>& records) const;

 private:
  /// A variable, as a table with a row for each checkpoint and a column for each parameter.
  struct Table {
    std::size_t offset, rows, columns;
  };
  std::size_t size_;
  std::vector<std::pair<Table, Table>> tables_;
};

/// How one run ended.
struct Outcome {
  std::uint64_t run = 0;
  Status status = Status::pending;
  /// The Target that computed it.
  std::int8_t kernel = -1;
  /// Why it failed.
  std::string message = {};
};

/// Ended runs, with one record of the file's layout for each.
struct Results {
  std::vector<Outcome> outcomes;
  std::vector<double> records;
};

/// A run in flight, from which it goes on to the same bits.
struct Snapshot {
  std::uint64_t run = 0;
  std::int64_t steps = 0;
  std::vector<double> state;
  /// The name and the length of each part of the state, as "sps 64 risk 64 …", so that a later
  /// release finds the parts that it knows. The first release left it empty.
  std::string contents = {};
};

}  // namespace core
}  // namespace perfsweep
