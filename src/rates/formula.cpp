#include "rates/formula.hpp"

#include <algorithm>

#include "rates/method.hpp"

namespace perfsweep::rates {
namespace {

const std::vector<std::string> constant_names = {"L", "L_tilde", "sigma0",       "sigma1",
                                                 "G", "Delta0",  "G_max",        "lipschitz",
                                                 "B", "R",       "training_rows"};

double value_of(const std::string& name, const Cell& cell, double T) {
  if (name == "T" || (name == "t" && !cell.settings.has(name))) return T;
  if (name == "epsilon") return cell.epsilon;
  if (name == "K") return cell.K;
  if (name == "Delta0") return cell.mean(name);
  if (name == "gamma" || std::ranges::count(constant_names, name) > 0) return cell.largest(name);
  return number_or(cell.settings, name);
}

}  // namespace

Formula::Formula(const Sweep& sweep, const std::string& text)
    : names_{"gamma", "epsilon", "K", "T", "t"} {
  names_.insert(names_.end(), constant_names.begin(), constant_names.end());
  for (const auto& [name, value] : sweep.settings(0).all()) {
    if (std::holds_alternative<double>(value) && std::ranges::count(names_, name) == 0) {
      names_.push_back(name);
    }
  }
  expression_ = std::make_shared<text::Expression>(text, names_);
}

std::vector<std::string> Formula::constants() const {
  std::vector<std::string> used = constant_names;
  std::erase_if(used, [this](const std::string& name) { return !expression_->uses(name); });
  return used;
}

double Formula::operator()(const Cell& cell, double T) const {
  std::vector<double> values(names_.size());
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (expression_->uses(names_[i])) values[i] = value_of(names_[i], cell, T);
  }
  return (*expression_)(values);
}

}  // namespace perfsweep::rates
