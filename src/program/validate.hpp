#pragma once

#include "program/program.hpp"

namespace perfsweep::program {

/// Throws BadInput unless the node can follow those of the program: its operands exist, the sizes
/// fit, and no index is out of range. The interpreters rely on this, and check nothing themselves.
void validate(const Node& node, const Program& program);

}  // namespace perfsweep::program
