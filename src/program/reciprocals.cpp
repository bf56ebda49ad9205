#include "program/reciprocals.hpp"

#include <algorithm>

#include "program/builder.hpp"

namespace perfsweep::program {
namespace {

// For each node, whether an operation with a jump depends on it.
std::vector<bool> leads_to_jump(const Program& program) {
  using enum Op;
  constexpr std::array jumps = {sign, floor, ceil,       rint,  trunc, remainder,
                                less, equal, less_equal, where, take,  put};
  std::vector<bool> leads(program.nodes.size());
  for (std::size_t id = leads.size(); id-- > 0;) {
    const Node& node = program.nodes[id];
    if (!leads[id] && std::ranges::count(jumps, node.op) == 0) continue;
    for (const Id operand : node.operands) leads[operand] = true;
  }
  return leads;
}

}  // namespace

Program with_reciprocals(const Program& program) {
  const std::vector<bool> must_be_exact = leads_to_jump(program);
  Builder builder(program.inputs);
  std::vector<Term> terms;
  for (Node node : program.nodes) {
    const bool may_change = node.op == Op::divide && node.size > 1 &&
                            !must_be_exact[terms.size()] && terms[node.operands[1]].size() == 1;
    if (may_change) {
      terms.push_back(terms[node.operands[0]] * (1 / terms[node.operands[1]]));
      continue;
    }
    for (Id& operand : node.operands) operand = terms[operand].id;
    terms.push_back(builder.add(std::move(node)));
  }
  std::vector<Term> outputs;
  outputs.reserve(program.outputs.size());
  for (const Id output : program.outputs) outputs.push_back(terms[output]);
  return builder.finish(outputs);
}

}  // namespace perfsweep::program
