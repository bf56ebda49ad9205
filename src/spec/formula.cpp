#include "spec/formula.hpp"

#include <fmt/format.h>

#include "core/method.hpp"
#include "perfsweep/error.hpp"
#include "spec/keys.hpp"

namespace perfsweep::spec {

Formula::Formula(Key key, const Value& value, const Settings& settings)
    : key_(std::move(key)), value_(value) {
  const auto* formula = std::get_if<std::string>(&value);
  if (formula == nullptr) return;
  const FormulaVariables variables(settings, 0, 0, 0);
  variables_ = variables.values;
  try {
    expression_ = std::make_unique<text::Expression>(*formula, variables.names);
  } catch (const BadInput& error) {
    throw BadSetting(key_.name, fmt::format("{}: {}", key_.name, error.what()));
  }
}

double Formula::operator()(double epsilon, std::int64_t K, std::int64_t T) const {
  if (!expression_) return std::get<double>(value_);
  const std::lock_guard lock(mutex_);
  variables_[0] = epsilon;
  variables_[1] = static_cast<double>(K);
  variables_[2] = static_cast<double>(T);
  const double number = (*expression_)(variables_);
  if (is_in_range(key_, number)) return number;
  throw BadSetting(
      key_.name,
      fmt::format("{} = \"{}\" is {} at epsilon = {}, K = {} and T = {}, but must be a number{}",
                  key_.name, to_text(value_), number, epsilon, K, T, describe_range(key_)));
}

}  // namespace perfsweep::spec
