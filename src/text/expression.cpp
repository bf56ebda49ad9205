#include "text/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <set>

#include "perfsweep/error.hpp"
#include "text/names.hpp"

namespace perfsweep {
namespace {

// muParser reads `K = 1` as an assignment, which is always true.
bool assigns(std::string_view text) {
  for (std::size_t at = text.find('='); at != text.npos; at = text.find('=', at + 1)) {
    const bool ends_comparison = at > 0 && std::string_view("=<>!").find(text[at - 1]) != text.npos;
    if (!ends_comparison && text.substr(at + 1, 1) != "=") return true;
  }
  return false;
}

}  // namespace

struct Expression::Parser {
  mu::Parser formula;
  std::vector<double> values;
  std::set<std::string> used;
};

Expression::Expression(const std::string& text, const std::vector<std::string>& names)
    : parser_(std::make_unique<Parser>()) {
  const auto refuse = [&text](const std::string& cause) {
    return BadInput(fmt::format("in \"{}\": {}", text, cause));
  };
  if (assigns(text)) throw refuse("= assigns; compare with ==");
  parser_->values.resize(names.size());
  try {
    for (std::size_t i = 0; i < names.size(); ++i) {
      parser_->formula.DefineVar(names[i], &parser_->values[i]);
    }
    parser_->formula.SetExpr(text);
    for (const auto& [name, address] : parser_->formula.GetUsedVar()) {
      if (std::ranges::find(names, name) == names.end()) {
        throw refuse(fmt::format("unknown name \"{}\"; {}", name, suggest(name, names)));
      }
      parser_->used.insert(name);
    }
    parser_->formula.Eval();
    if (parser_->formula.GetNumResults() != 1) {
      throw refuse("a comma makes two formulas; join conditions with &&, and write 0.5 for 0,5");
    }
  } catch (const mu::Parser::exception_type& error) {
    throw refuse(error.GetMsg());
  }
}

Expression::~Expression() = default;

bool Expression::uses(const std::string& name) const { return parser_->used.contains(name); }

double Expression::operator()(std::span<const double> values) {
  std::copy(values.begin(), values.end(), parser_->values.begin());
  return parser_->formula.Eval();
}

}  // namespace perfsweep
