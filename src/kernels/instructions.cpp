#include <algorithm>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/instructions.cpp"
#include <hwy/foreach_target.h>

#include "kernels/elementwise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

// These operations move or add up whole elements. With one lane they work on a vector of one
// number, by the same steps in the same order, so a run has the same bits alone as in a bundle.
using OneLane = hn::CappedTag<double, 1>;

template <class Lanes>
void gather_elements(const Instruction& instruction) {
  const Lanes d;
  const std::size_t lanes = instruction.lanes;
  double* result = instruction.result;
  for (const std::uint32_t index : instruction.node->indices) {
    const double* element = instruction.operands[0].values + index * lanes;
    for (std::size_t i = 0; i < lanes; i += hn::MaxLanes(d))
      hn::StoreU(hn::LoadU(d, element + i), d, result + i);
    result += lanes;
  }
}

template <class Lanes, bool Largest>
void scatter_elements(const Instruction& instruction) {
  const Lanes d;
  const std::size_t lanes = instruction.lanes;
  double* result = instruction.result;
  for (std::size_t i = 0, end = instruction.count; i < end; i += hn::MaxLanes(d)) {
    hn::StoreU(hn::Set(d, Largest ? -infinity : 0), d, result + i);
  }
  const double* element = instruction.operands[0].values;
  for (const std::uint32_t index : instruction.node->indices) {
    double* total = result + index * lanes;
    for (std::size_t i = 0; i < lanes; i += hn::MaxLanes(d)) {
      const auto a = hn::LoadU(d, total + i);
      const auto b = hn::LoadU(d, element + i);
      hn::StoreU(Largest ? hn::IfThenElse(hn::Or(a > b, hn::IsNaN(a)), a, b) : a + b, d, total + i);
    }
    element += lanes;
  }
}

/// The same sum as scatter_elements makes where there is one result, kept in registers.
template <class Lanes, std::size_t Width>
HWY_INLINE void sum_lanes(const Instruction& instruction, std::size_t lane) {
  const Lanes d;
  const Instruction::Operand& a = instruction.operands[0];
  hn::Vec<Lanes> sums[Width];
  for (auto& sum : sums) sum = hn::Zero(d);
  for (std::size_t at = lane; at < a.size * a.lanes; at += a.lanes) {
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Width; ++v) sums[v] = sums[v] + hn::LoadU(d, a.values + at + v * N);
  }
  PERFSWEEP_UNROLL
  for (std::size_t v = 0; v < Width; ++v) hn::StoreU(sums[v], d, instruction.result + lane + v * N);
}

void add_elements(const Instruction& instruction) {
  if (instruction.node->size > 1) {
    return instruction.lanes == 1 ? scatter_elements<OneLane, false>(instruction)
                                  : scatter_elements<Tag, false>(instruction);
  }
  std::size_t lane = 0;
  for (; lane + 4 * N <= instruction.lanes; lane += 4 * N) sum_lanes<Tag, 4>(instruction, lane);
  for (; lane + N <= instruction.lanes; lane += N) sum_lanes<Tag, 1>(instruction, lane);
  if (lane < instruction.lanes) sum_lanes<OneLane, 1>(instruction, lane);
}

/// One factor of a product, at the first term of one sum.
struct Factor {
  const double* values;
  /// How far the next term lies.
  std::size_t step;
};

/// `Width` vectors of one element of a product, whose sums overlap. A factor that all lanes share
/// comes first. With `Masked`, a zero of the factor `gate` counts as in Op::chain.
template <class Lanes, std::size_t Width, bool Shared, bool Masked>
HWY_INLINE void multiply_lanes(Factor a, Factor b, std::size_t depth, std::size_t gate,
                               double* result) {
  const Lanes d;
  hn::Vec<Lanes> sums[Width];
  for (auto& sum : sums) sum = hn::Zero(d);
  for (std::size_t k = 0; k < depth; ++k, a.values += a.step, b.values += b.step) {
    PERFSWEEP_UNROLL
    for (std::size_t v = 0; v < Width; ++v) {
      auto x = Shared ? hn::Set(d, *a.values) : hn::LoadU(d, a.values + v * N);
      auto y = hn::LoadU(d, b.values + v * N);
      if (Masked && gate == 0) y = hn::IfThenZeroElse(x == hn::Zero(d), y);
      if (Masked && gate == 1) x = hn::IfThenZeroElse(y == hn::Zero(d), x);
      sums[v] = hn::MulAdd(x, y, sums[v]);
    }
  }
  PERFSWEEP_UNROLL
  for (std::size_t v = 0; v < Width; ++v) hn::StoreU(sums[v], d, result + v * N);
}

template <bool Shared, bool Masked>
void multiply_in_lanes(const Instruction& instruction, const program::MatrixProduct& p) {
  const Instruction::Operand &left = instruction.operands[0], &right = instruction.operands[1];
  const std::size_t lanes = instruction.lanes;
  const bool swapped = right.lanes < left.lanes;
  const std::size_t gate = (p.mask == program::MatrixProduct::second) != swapped ? 1 : 0;
  double* result = instruction.result;
  for (std::size_t i = 0; i < p.rows; ++i) {
    for (std::size_t j = 0; j < p.columns; ++j, result += lanes) {
      Factor a{left.values + i * p.a_row * left.lanes, p.a_inner * left.lanes};
      Factor b{right.values + j * p.b_column * right.lanes, p.b_inner * right.lanes};
      if (swapped) std::swap(a, b);
      std::size_t lane = 0;
      const auto from_lane = [&lane](Factor factor, bool shared) {
        return Factor{factor.values + (shared ? 0 : lane), factor.step};
      };
      for (; lane + 4 * N <= lanes; lane += 4 * N) {
        multiply_lanes<Tag, 4, Shared, Masked>(from_lane(a, Shared), from_lane(b, false), p.depth,
                                               gate, result + lane);
      }
      for (; lane + N <= lanes; lane += N) {
        multiply_lanes<Tag, 1, Shared, Masked>(from_lane(a, Shared), from_lane(b, false), p.depth,
                                               gate, result + lane);
      }
      if (lane < lanes) multiply_lanes<OneLane, 1, Shared, Masked>(a, b, p.depth, gate, result);
    }
  }
}

void multiply_matrices(const Instruction& instruction) {
  const program::MatrixProduct p = program::MatrixProduct::of(*instruction.node);
  const bool shared = instruction.operands[0].lanes != instruction.operands[1].lanes;
  if (p.mask == program::MatrixProduct::neither) {
    shared ? multiply_in_lanes<true, false>(instruction, p)
           : multiply_in_lanes<false, false>(instruction, p);
  } else {
    shared ? multiply_in_lanes<true, true>(instruction, p)
           : multiply_in_lanes<false, true>(instruction, p);
  }
}

void take_elements(const Instruction& instruction) {
  const Instruction::Operand& array = instruction.operands[0];
  for (std::size_t at = 0; at < instruction.count; ++at) {
    const double position = instruction.operands[1].values[at];
    const bool within = position >= 0 && position < static_cast<double>(array.size);
    instruction.result[at] =
        within ? array.values[static_cast<std::size_t>(position) * array.lanes + at % array.lanes]
               : not_a_number;
  }
}

void put_elements(const Instruction& instruction) {
  const std::size_t lanes = instruction.lanes;
  std::fill_n(instruction.result, instruction.count, 0.0);
  for (std::size_t at = 0; at < instruction.operands[0].size * lanes; ++at) {
    const double position = instruction.operands[1].values[at];
    if (!(position >= 0 && position < instruction.node->size)) continue;
    instruction.result[static_cast<std::size_t>(position) * lanes + at % lanes] +=
        instruction.operands[0].values[at];
  }
}

void concatenate_elements(const Instruction& instruction) {
  const Instruction::Operand &a = instruction.operands[0], &b = instruction.operands[1];
  std::copy_n(b.values, b.size * b.lanes,
              std::copy_n(a.values, a.size * a.lanes, instruction.result));
}

void spread_elements(const Instruction& instruction) {
  const Instruction::Operand& a = instruction.operands[0];
  for (std::size_t element = 0; element < a.size; ++element) {
    const Vec value = all(a.values[element]);
    for (std::size_t i = 0; i < instruction.lanes; i += N)
      store(value, instruction.result + element * instruction.lanes + i);
  }
}

void deal_draws(const DrawDealing& dealing) {
  const auto [values, number_step, group_step, numbers, group_ends, group_size, lanes, result] =
      dealing;
  if (lanes == 1) {
    for (std::size_t number = 0; number < numbers; ++number)
      result[number] = values[number * number_step];
    return;
  }
  for (std::size_t number = 0; number < numbers; ++number) {
    const double* value = values + number * number_step;
    double* row = result + number * lanes;
    if (group_size == N) {
      _Pragma("GCC unroll 4") for (std::size_t group = 0; group < group_ends.size(); ++group) {
        store(all(value[group * group_step]), row + group * N);
      }
      continue;
    }
    std::size_t lane = 0;
    for (const std::size_t end : group_ends) {
      // The next group writes over any lanes that are too many.
      const Vec drawn = all(*value);
      store(drawn, row + lane);
      for (lane += N; HWY_UNLIKELY(lane < end); lane += N) store(drawn, row + lane);
      lane = end;
      value += group_step;
    }
  }
}

template <Instruction::Code InVectors, Instruction::Code InOneLane>
void by_lanes(const Instruction& instruction) {
  instruction.lanes == 1 ? InOneLane(instruction) : InVectors(instruction);
}

Instruction::Code code_of(Op op) {
  switch (op) {
    case Op::gather:
      return by_lanes<gather_elements<Tag>, gather_elements<OneLane>>;
    case Op::scatter_add:
      return add_elements;
    case Op::scatter_max:
      return by_lanes<scatter_elements<Tag, true>, scatter_elements<OneLane, true>>;
    case Op::concatenate:
      return concatenate_elements;
    case Op::take:
      return take_elements;
    case Op::put:
      return put_elements;
    case Op::matmul:
      return multiply_matrices;
    default:
      return elementwise_code(op);
  }
}

InstructionSet make_instruction_set() { return {N, code_of, spread_elements, deal_draws}; }

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
perfsweep::kernels::InstructionSet perfsweep::kernels::instruction_set(Target target) {
  return PERFSWEEP_FOR_TARGET(target, make_instruction_set)();
}
#endif
