#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/instruction.hpp"

namespace perfsweep::kernels {

/// Instructions in the order in which to run them.
struct Schedule {
  std::vector<const Instruction*> instructions;
  /// Owns the machine code and the instructions that call it.
  std::shared_ptr<const void> code;
};

Schedule as_they_are(std::span<const Instruction> instructions);

/// Replaces each stretch of element-wise instructions by one loop of machine code, which keeps the
/// values between them in registers. It does the same operations, so no bit changes, and it reads
/// the inputs from wherever the instructions are bound at the time. Where no code can be made, the
/// schedule has the instructions as they are. `outputs` are the arrays that are read afterwards.
Schedule fuse_loops(std::span<const Instruction> instructions, std::span<const void* const> outputs,
                    Arithmetic arithmetic);

}  // namespace perfsweep::kernels
