#include "program/gradient.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "perfsweep/error.hpp"

namespace perfsweep::program {
namespace {

Term equal(Term a, Term b) { return a.builder->apply(Op::equal, {a, b}); }

/// `term`, but 0 where `gate` is 0.
Term unless_zero(Term gate, Term term) { return where(gate, term, gate.builder->constant(0)); }

bool is_finite_constant(Term term) {
  return term.node().op == Op::constant &&
         std::ranges::all_of(term.node().values, [](double value) { return std::isfinite(value); });
}

/// The chain rule: the adjoint, which is the slope of the value in a node, times a local slope.
Term chain(Term adjoint, Term slope) {
  const bool never_zero =
      adjoint.node().op == Op::constant && std::ranges::count(adjoint.node().values, 0.0) == 0;
  return adjoint.builder->apply(never_zero || is_finite_constant(slope) ? Op::multiply : Op::chain,
                                {adjoint, slope});
}

/// The slope of y = f(x).
Term unary_slope(Op op, Term x, Term y) {
  const auto inverse_root = [](Term square) {
    return unless_zero(square, 1 / apply(Op::sqrt, square));
  };
  const auto bell = [x] { return 2 * std::numbers::inv_sqrtpi * apply(Op::exp, -(x * x)); };
  switch (op) {
    case Op::absolute:
      return apply(Op::sign, x);
    case Op::sqrt:
      return unless_zero(y, 0.5 / y);
    case Op::exp:
      return y;
    case Op::expm1:
      return y + 1;
    case Op::log:
      return 1 / x;
    case Op::log1p:
      return 1 / (1 + x);
    case Op::sin:
      return apply(Op::cos, x);
    case Op::cos:
      return -apply(Op::sin, x);
    case Op::tan:
      return 1 + y * y;
    case Op::arcsin:
      return inverse_root(1 - x * x);
    case Op::arccos:
      return -inverse_root(1 - x * x);
    case Op::arctan:
      return 1 / (1 + x * x);
    case Op::sinh:
      return apply(Op::cosh, x);
    case Op::cosh:
      return apply(Op::sinh, x);
    case Op::tanh:
      return 1 - y * y;
    case Op::arcsinh:
      return inverse_root(x * x + 1);
    case Op::arccosh:
      return inverse_root(x * x - 1);
    case Op::arctanh:
      return 1 / (1 - x * x);
    case Op::erf:
      return bell();
    case Op::erfc:
      return -bell();
    default:
      throw std::logic_error("an operation has no slope");
  }
}

bool is_piecewise_constant(Op op) {
  return (op >= Op::sign && op <= Op::trunc) || (op >= Op::less && op <= Op::equal);
}

/// What the adjoint g of an element-wise y gives to its operand number `side`, for each element.
Term elementwise_adjoint(const Node& node, std::size_t side, Term y, Term g) {
  Builder& builder = *y.builder;
  const auto operand = [&](std::size_t i) { return Term{&builder, node.operands[i]}; };
  if (node.op == Op::negative) return -g;
  if (is_unary(node.op)) return chain(g, unary_slope(node.op, operand(0), y));
  const Term a = operand(0);
  const Term b = operand(1);
  const bool first = side == 0;
  switch (node.op) {
    case Op::add:
      return g;
    case Op::subtract:
      return first ? g : -g;
    case Op::multiply:
      // A square takes its whole slope 2a at its first operand.
      return a.id == b.id ? chain(2 * g, a) : chain(g, first ? b : a);
    case Op::divide:
      return chain(g, first ? 1 / b : -(y / b));
    case Op::power:
      if (!first) return chain(g, unless_zero(a, y * apply(Op::log, a)));
      return chain(g, where(equal(a, builder.constant(0)) * (b < 1), builder.constant(0),
                            b * builder.apply(Op::power, {a, b - 1})));
    case Op::remainder:
      return first ? g : chain(g, -apply(Op::floor, a / b));
    case Op::arctan2:
      return chain(g, unless_zero(a * a + b * b, (first ? b : -a) / (a * a + b * b)));
    case Op::maximum:
    case Op::minimum:
      return unless_zero(equal(operand(side), y), where(equal(a, b), 0.5 * g, g));
    case Op::where:
      return side == 1 ? unless_zero(a, g) : where(a, builder.constant(0), g);
    default:
      throw BadInput("it has an operation that cannot be differentiated");
  }
}

/// For c = ab with plain row-major matrices: g bᵀ for a, and aᵀ g for b.
Term product_adjoint(const Node& node, std::size_t side, Term g) {
  const MatrixProduct p = MatrixProduct::of(node);
  const Term other{g.builder, node.operands[1 - side]};
  if (g.size() == 1) return chain(g, other);
  const bool plain = is_finite_constant(other);
  if (side == 0) {
    const MatrixProduct back{
        p.rows, p.columns, p.depth,   p.columns,
        1,      1,         p.columns, plain ? MatrixProduct::neither : MatrixProduct::first};
    return g.builder->add({Op::matmul, p.rows * p.depth, {g.id, other.id}, back.indices()});
  }
  const MatrixProduct back{
      p.depth, p.rows,    p.columns, 1,
      p.depth, p.columns, 1,         plain ? MatrixProduct::neither : MatrixProduct::second};
  return g.builder->add({Op::matmul, p.depth * p.columns, {other.id, g.id}, back.indices()});
}

Term adjoint_of_operand(const Node& node, std::size_t side, Term y, Term g) {
  Builder& builder = *y.builder;
  const Term a{&builder, node.operands[0]};
  const std::uint32_t size = builder.node(node.operands[side]).size;
  const auto scatter = [&](Term values, std::uint32_t result_size) {
    return builder.add({Op::scatter_add, result_size, {values.id}, node.indices});
  };
  if (is_elementwise(node.op)) {
    const Term each = elementwise_adjoint(node, side, y, g);
    return size == node.size ? each : sum(each);
  }
  switch (node.op) {
    case Op::gather:
      return scatter(g, size);
    case Op::scatter_add:
      return gather(g, node.indices);
    case Op::scatter_max: {
      // The entries that tie for a maximum share its adjoint.
      const Term wins = equal(a, gather(y, node.indices));
      return unless_zero(wins, gather(g / scatter(wins, node.size), node.indices));
    }
    case Op::concatenate:
      return slice(g, side == 0 ? 0 : a.size(), size);
    case Op::take:
      return builder.add({Op::put, size, {g.id, node.operands[1]}});
    case Op::matmul:
      return product_adjoint(node, side, g);
    default:
      throw BadInput("it has an operation that cannot be differentiated");
  }
}

bool carries_slope(const Node& node, std::size_t side) {
  const bool repeats_first =
      node.op == Op::multiply && side == 1 && node.operands[0] == node.operands[1];
  const bool only_chooses =
      (node.op == Op::where && side == 0) || (node.op == Op::take && side == 1);
  return !is_piecewise_constant(node.op) && !repeats_first && !only_chooses;
}

}  // namespace

Term gradient(Term value, Term with_respect_to) {
  if (value.size() != 1) throw BadInput("its loss is not one number");
  Builder& builder = *value.builder;
  std::vector<bool> depends(std::max(value.id, with_respect_to.id) + 1);
  depends[with_respect_to.id] = true;
  for (Id id = with_respect_to.id + 1; id <= value.id; ++id) {
    const Node& node = builder.node(id);
    for (std::size_t side = 0; side < node.operands.size(); ++side) {
      if (depends[node.operands[side]] && carries_slope(node, side)) depends[id] = true;
    }
  }

  std::vector<std::optional<Term>> adjoints(depends.size());
  adjoints[value.id] = builder.constant(1);
  for (Id id = value.id; id > with_respect_to.id; --id) {
    if (!adjoints[id]) continue;
    const Node node = builder.node(id);  // a copy, since the builder's nodes move as they grow
    for (std::size_t side = 0; side < node.operands.size(); ++side) {
      if (!depends[node.operands[side]] || !carries_slope(node, side)) continue;
      const Term part = adjoint_of_operand(node, side, {&builder, id}, *adjoints[id]);
      std::optional<Term>& total = adjoints[node.operands[side]];
      total = total ? *total + part : part;
    }
  }
  return adjoints[with_respect_to.id].value_or(
      broadcast(builder.constant(0), with_respect_to.size()));
}

}  // namespace perfsweep::program
