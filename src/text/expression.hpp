#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace perfsweep::text {

/// A user's formula in muParser's syntax, such as `K * batch == 16`.
class Expression {
 public:
  /// Throws BadInput for bad syntax, an assignment, or a variable that is not among `names`.
  Expression(const std::string& text, const std::vector<std::string>& names);
  ~Expression();

  bool uses(const std::string& name) const;
  /// The formula's value, given the variables' values in the order of `names`.
  double operator()(std::span<const double> values);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace perfsweep::text
