#include "program/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "perfsweep/error.hpp"
#include "program/validate.hpp"
#include "text/hash.hpp"

namespace perfsweep::program {
namespace {

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string hash_of(const Node& node) {
  return text::hash_of(fmt::format(
      "{} {} {} {} {}{}{}", static_cast<int>(node.op), node.size, node.operands.size(),
      node.indices.size(), bytes_of(node.operands), bytes_of(node.indices), bytes_of(node.values)));
}

// How often the outputs and the nodes that they need use each node.
std::vector<std::size_t> count_uses(const Program& program) {
  std::vector<std::size_t> uses(program.nodes.size());
  for (const Id output : program.outputs) ++uses[output];
  for (std::size_t id = uses.size(); id-- > 0;) {
    if (uses[id] == 0) continue;
    for (const Id operand : program.nodes[id].operands) ++uses[operand];
  }
  return uses;
}

void fuse_products(Program& program) {
  const std::vector<std::size_t> uses = count_uses(program);
  for (Node& node : program.nodes) {
    for (std::size_t side = 0; side < 2 && node.op == Op::add; ++side) {
      const Node& product = program.nodes[node.operands[side]];
      if (product.op != Op::multiply || product.size != node.size || uses[node.operands[side]] != 1)
        continue;
      node.op = Op::multiply_add;
      node.operands = {product.operands[0], product.operands[1], node.operands[1 - side]};
    }
  }
}

Program without_unused_nodes(Program program) {
  const std::vector<std::size_t> uses = count_uses(program);
  Program kept{{}, {}, program.inputs};
  std::vector<Id> new_ids(uses.size());
  for (std::size_t id = 0; id < uses.size(); ++id) {
    if (uses[id] == 0) continue;
    new_ids[id] = kept.nodes.size();
    for (Id& operand : kept.nodes.emplace_back(std::move(program.nodes[id])).operands)
      operand = new_ids[operand];
  }
  for (const Id output : program.outputs) kept.outputs.push_back(new_ids[output]);
  return kept;
}

}  // namespace

const Node& Term::node() const { return builder->node(id); }

Term Term::operator[](std::uint32_t index) const { return slice(*this, index, 1); }

Builder::Builder(std::vector<std::uint32_t> input_sizes) {
  program_.inputs = std::move(input_sizes);
}

Term Builder::add(Node node) {
  validate(node, program_);
  if (const auto simpler =
          node.op == Op::gather ? simplified_gather(node) : simplified_arithmetic(node))
    return *simpler;
  const auto [found, is_new] = known_.emplace(hash_of(node), program_.nodes.size());
  if (!is_new) return {this, found->second};
  numbers_ += std::max<std::size_t>(node.size, node.indices.size());
  if (program_.nodes.size() == most_nodes || numbers_ > most_numbers) {
    throw BadInput(fmt::format(
        "it is over the limit of {} operations on {} numbers in all, its gradient included",
        most_nodes, most_numbers));
  }
  program_.nodes.push_back(std::move(node));
  return {this, found->second};
}

// Joining the parts of a sample and taking them apart again then costs nothing.
std::optional<Term> Builder::simplified_gather(const Node& gathering) {
  const Term source{this, gathering.operands[0]};
  const Node& from = source.node();
  std::vector<std::uint32_t> indices = gathering.indices;
  const bool in_order = std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end();
  if (in_order && gathering.size == from.size) return source;
  if (from.op == Op::gather) {
    for (std::uint32_t& index : indices) index = from.indices[index];
    return gather({this, from.operands[0]}, indices);
  }
  if (from.op != Op::concatenate) return {};
  const std::uint32_t split = node(from.operands[0]).size;
  if (std::ranges::max(indices) < split) return gather({this, from.operands[0]}, indices);
  if (std::ranges::min(indices) < split) return {};
  for (std::uint32_t& index : indices) index -= split;
  return gather({this, from.operands[1]}, indices);
}

bool Builder::is_constant(Id id, double value) const {
  return node(id).op == Op::constant && node(id).values == std::vector{value};
}

// Each of these leaves every value as it is, NaN included.
std::optional<Term> Builder::simplified_arithmetic(const Node& next) {
  const auto operand = [&](std::size_t i) { return Term{this, next.operands[i]}; };
  if (next.op == Op::scatter_add && next.size == 1 && operand(0).size() == 1) return operand(0);
  if (!is_elementwise(next.op)) return {};
  if (next.op == Op::negative && operand(0).node().op == Op::negative)
    return Term{this, operand(0).node().operands[0]};
  if (next.op == Op::multiply || next.op == Op::chain) {
    if (is_constant(next.operands[0], 1)) return operand(1);
    if (is_constant(next.operands[1], 1)) return operand(0);
  }
  if (next.op == Op::where && is_constant(next.operands[1], 1) &&
      is_constant(next.operands[2], 0)) {
    const Op condition = operand(0).node().op;
    if (condition >= Op::less && condition <= Op::equal) return operand(0);
  }

  std::vector<Term> operands;
  std::array<double, 3> constants{};
  bool all_constant = next.size == 1;
  bool unbroadcast = false;
  for (std::size_t i = 0; i < next.operands.size(); ++i) {
    const Node& given = operand(i).node();
    const bool is_broadcast = given.op == Op::gather && node(given.operands[0]).size == 1;
    operands.push_back(is_broadcast ? Term{this, given.operands[0]} : operand(i));
    unbroadcast |= is_broadcast;
    all_constant &= given.op == Op::constant;
    if (all_constant) constants.at(i) = given.values[0];
  }
  if (all_constant)
    return constant(scalar_function(next.op)(constants[0], constants[1], constants[2]));
  if (unbroadcast) return broadcast(apply(next.op, operands), next.size);
  return {};
}

Term Builder::input(std::uint32_t number) {
  return add({Op::input, program_.inputs.at(number), {}, {number}});
}

Term Builder::constant(std::vector<double> values) {
  const auto size = static_cast<std::uint32_t>(values.size());
  return add({Op::constant, size, {}, {}, std::move(values)});
}

Term Builder::draw(Op kind, std::uint32_t count) {
  const auto first_word = static_cast<std::uint32_t>(words_drawn_);
  words_drawn_ += words_for(kind, count);
  return add({kind, count, {}, {first_word}});
}

Term Builder::apply(Op elementwise, const std::vector<Term>& operands) {
  Node next{elementwise, 0};
  for (const Term& operand : operands) {
    next.size = std::max(next.size, operand.size());
    next.operands.push_back(operand.id);
  }
  return add(std::move(next));
}

std::vector<Term> Builder::call(const Program& other, const std::vector<Term>& inputs) {
  if (!std::ranges::equal(inputs, other.inputs, {}, &Term::size))
    throw BadInput("its functions do not fit together");
  std::vector<Term> terms;
  for (Node next : other.nodes) {
    for (Id& operand : next.operands) operand = terms[operand].id;
    if (next.op == Op::input) {
      terms.push_back(inputs[next.indices[0]]);
    } else if (next.op == Op::multiply_add) {  // Only `finish` makes these, after any gradient.
      const auto operand = [&](std::size_t i) { return Term{this, next.operands[i]}; };
      terms.push_back(operand(0) * operand(1) + operand(2));
    } else {
      terms.push_back(add(std::move(next)));
    }
  }
  std::vector<Term> outputs;
  outputs.reserve(other.outputs.size());
  for (const Id output : other.outputs) outputs.push_back(terms[output]);
  return outputs;
}

Program Builder::finish(const std::vector<Term>& outputs) const {
  Program program = program_;
  for (const Term& output : outputs) program.outputs.push_back(output.id);
  fuse_products(program);
  return without_unused_nodes(std::move(program));
}

Term apply(Op unary, Term a) { return a.builder->apply(unary, {a}); }

Term where(Term condition, Term a, Term b) {
  return a.builder->apply(Op::where, {condition, a, b});
}

Term gather(Term a, std::vector<std::uint32_t> indices) {
  const auto size = static_cast<std::uint32_t>(indices.size());
  return a.builder->add({Op::gather, size, {a.id}, std::move(indices)});
}

Term slice(Term a, std::uint32_t first, std::uint32_t count) {
  std::vector<std::uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return gather(a, std::move(indices));
}

Term broadcast(Term a, std::uint32_t size) {
  return a.size() == 1 ? gather(a, std::vector<std::uint32_t>(size)) : a;
}

Term join(Term a, Term b) {
  return a.builder->add({Op::concatenate, a.size() + b.size(), {a.id, b.id}});
}

Term sum(Term a) {
  return a.builder->add({Op::scatter_add, 1, {a.id}, std::vector<std::uint32_t>(a.size())});
}

}  // namespace perfsweep::program
