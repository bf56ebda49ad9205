#include "text/expression.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <set>

#include "perfsweep/error.hpp"
#include "text/names.hpp"

namespace perfsweep::text {
namespace {

// muParser reads `K = 1` as an assignment, which is always true.
bool assigns(std::string_view text) {
  for (std::size_t at = text.find('='); at != text.npos; at = text.find('=', at + 1)) {
    const bool ends_comparison = at > 0 && std::string_view("=<>!").find(text[at - 1]) != text.npos;
    if (!ends_comparison && text.substr(at + 1, 1) != "=") return true;
  }
  return false;
}

// It reads `1 < K < 9` as `(1 < K) < 9`, which is always true too.
bool chains_comparisons(std::string_view text) {
  constexpr std::string_view signs = "<>=!";
  std::vector<int> comparisons = {0};  // at each depth of brackets
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '(') comparisons.push_back(0);
    if (c == ')' && comparisons.size() > 1) comparisons.pop_back();
    if (std::string_view("&|?:,").find(c) != text.npos) comparisons.back() = 0;
    const bool starts_sign =
        signs.find(c) != text.npos && (at == 0 || signs.find(text[at - 1]) == text.npos);
    if (starts_sign && ++comparisons.back() > 1) return true;
  }
  return false;
}

// 3 × 0.1 is not 0.3 in binary, but a user who compares them means that it is.
bool nearly_equal(double a, double b) {
  return a == b || std::abs(a - b) < 1e-14 * std::min(std::abs(a), std::abs(b));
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
  if (chains_comparisons(text)) {
    throw refuse("join comparisons with && or ||, as in 1 < K && K < 9");
  }
  parser_->values.resize(names.size());
  try {
    for (std::size_t i = 0; i < names.size(); ++i) {
      parser_->formula.DefineVar(names[i], &parser_->values[i]);
    }
    parser_->formula.DefineConst("true", 1);
    parser_->formula.DefineConst("false", 0);
    parser_->formula.DefineConst("inf", HUGE_VAL);
    // muParser's own == and != cannot be redefined, so they are spelled another way.
    parser_->formula.DefineOprt(
        "~=", [](double a, double b) { return nearly_equal(a, b) ? 1.0 : 0.0; }, mu::prCMP);
    parser_->formula.DefineOprt(
        "~!", [](double a, double b) { return nearly_equal(a, b) ? 0.0 : 1.0; }, mu::prCMP);
    parser_->formula.SetExpr(
        boost::replace_all_copy(boost::replace_all_copy(text, "==", "~="), "!=", "~!"));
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

}  // namespace perfsweep::text
