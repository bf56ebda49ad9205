#include "program/validate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "perfsweep/error.hpp"

namespace perfsweep::program {
namespace {

bool all_below(const std::vector<std::uint32_t>& indices, std::size_t limit) {
  return std::ranges::all_of(indices, [limit](std::uint32_t index) { return index < limit; });
}

bool is_sound_product(const Node& node, std::uint64_t a_size, std::uint64_t b_size) {
  if (node.indices.size() != 8 || !all_below(node.indices, most_numbers + 1)) return false;
  const MatrixProduct p = MatrixProduct::of(node);
  const auto last = [](std::uint64_t count, std::uint64_t step) { return (count - 1) * step; };
  return p.depth > 0 && std::uint64_t{p.rows} * p.columns == node.size &&
         p.mask <= MatrixProduct::second &&
         last(p.rows, p.a_row) + last(p.depth, p.a_inner) < a_size &&
         last(p.depth, p.b_inner) + last(p.columns, p.b_column) < b_size;
}

bool is_sound(const Node& node, const Program& program) {
  if (node.size == 0 || node.size > most_numbers || !all_below(node.operands, program.nodes.size()))
    return false;
  std::vector<std::size_t> sizes;
  sizes.reserve(node.operands.size());
  for (const Id operand : node.operands) sizes.push_back(program.nodes[operand].size);

  if (is_draw(node.op))
    return sizes.empty() && node.indices.size() == 1 && node.indices[0] <= 4 * most_numbers;
  if (is_elementwise(node.op)) {
    const std::size_t arity = is_unary(node.op) ? 1 : node.op >= Op::where ? 3 : 2;
    return sizes.size() == arity && std::ranges::max(sizes) == node.size &&
           std::ranges::all_of(
               sizes, [&node](std::size_t size) { return size == 1 || size == node.size; });
  }
  switch (node.op) {
    case Op::input:
      return sizes.empty() && node.indices.size() == 1 && node.indices[0] < program.inputs.size() &&
             program.inputs[node.indices[0]] == node.size;
    case Op::constant:
      return sizes.empty() && node.values.size() == node.size;
    case Op::gather:
      return sizes.size() == 1 && node.indices.size() == node.size &&
             all_below(node.indices, sizes[0]);
    case Op::scatter_add:
    case Op::scatter_max:
      return sizes.size() == 1 && node.indices.size() == sizes[0] &&
             all_below(node.indices, node.size);
    case Op::concatenate:
      return sizes.size() == 2 && sizes[0] + sizes[1] == node.size;
    case Op::take:
      return sizes.size() == 2 && sizes[1] == node.size;
    case Op::put:
      return sizes.size() == 2 && sizes[0] == sizes[1];
    case Op::matmul:
      return sizes.size() == 2 && is_sound_product(node, sizes[0], sizes[1]);
    default:  // the oracle
      return sizes.size() == 2 && sizes[0] == sizes[1] &&
             node.size == (node.op == Op::oracle_loss ? 1 : sizes[0]);
  }
}

}  // namespace

void validate(const Node& node, const Program& program) {
  if (is_sound(node, program)) return;
  throw BadInput(
      fmt::format("its operation number {} does not fit its operands", program.nodes.size()));
}

}  // namespace perfsweep::program
