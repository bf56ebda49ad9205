#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace perfsweep {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The value of one key. A whole number is a double too, so 1e6 and 1000000 are one value.
using Value =
    std::variant<bool, double, std::string, std::vector<double>, std::vector<std::string>>;

/// A key of the spec file, with its default and the values that it accepts.
struct Key {
  enum class Type { flag, number, whole, word, text, name_or_number, numbers, wholes, columns };

  std::string name;
  Type type = Type::number;
  Value fallback;
  std::string help;
  double minimum = -infinity;
  double maximum = infinity;
  bool excludes_minimum = false;
  /// The choices of a word. On a number, the one word that stands for infinity, such as "full".
  std::vector<std::string> words = {};
  bool excludes_maximum = false;
  /// Whether a number may also be given as a formula, which is kept as text.
  bool takes_formula = false;
  /// False keeps a key out of `[grid]` although it takes one value.
  bool may_be_axis = true;

  static Key flag(std::string name, bool fallback, std::string help);
  static Key number(std::string name, double fallback, std::string help);
  static Key whole(std::string name, double fallback, std::string help);
  /// The first choice is the default.
  static Key word(std::string name, std::vector<std::string> choices, std::string help);

  Key at_least(double limit) const;
  Key above(double limit) const;
  Key at_most(double limit) const;
  Key below(double limit) const;
  Key or_infinite(std::string word) const;
};

/// The value of every key for one run, by the name that the key has in `[grid]`.
class Settings {
 public:
  using Map = std::map<std::string, Value, std::less<>>;

  Settings() = default;
  explicit Settings(Map values) : values_(std::move(values)) {}

  bool has(std::string_view name) const { return values_.contains(name); }
  const Value& value(std::string_view name) const;
  bool flag(std::string_view name) const;
  double number(std::string_view name) const;
  std::int64_t whole(std::string_view name) const;
  const std::string& word(std::string_view name) const;
  const std::vector<double>& numbers(std::string_view name) const;

  Settings with(const std::string& name, Value value) const;
  const Map& all() const { return values_; }
  bool operator==(const Settings&) const = default;

 private:
  Map values_;
};

/// A value as a person would type it: 0.1, 1000000, true, sigmoid, [50, 10].
std::string to_text(const Value& value);

}  // namespace perfsweep
