#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "program/program.hpp"

namespace perfsweep::program {

class Builder;

/// An array in a program that is being built. Its operators add nodes, so C++ reads like NumPy.
struct Term {
  Builder* builder;
  Id id;

  const Node& node() const;
  std::uint32_t size() const { return node().size; }
  Term operator[](std::uint32_t index) const;
};

/// Makes a Program. It checks each node, never repeats one, and leaves out steps that change
/// nothing.
class Builder {
 public:
  explicit Builder(std::vector<std::uint32_t> input_sizes);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// Throws BadInput for a node that is not sound, and past the limits on a program's size.
  Term add(Node node);
  const Node& node(Id id) const { return program_.nodes[id]; }

  Term input(std::uint32_t number);
  Term constant(std::vector<double> values);
  Term constant(double value) { return constant(std::vector{value}); }
  /// The next `count` draws of the stream.
  Term draw(Op kind, std::uint32_t count);
  Term apply(Op elementwise, const std::vector<Term>& operands);
  /// The other program's outputs for these inputs. Its draws keep their places in the stream.
  std::vector<Term> call(const Program& other, const std::vector<Term>& inputs);

  /// The nodes that the outputs need, with a product and its sum joined where that saves a pass.
  Program finish(const std::vector<Term>& outputs) const;

 private:
  std::optional<Term> simplified_gather(const Node& node);
  std::optional<Term> simplified_arithmetic(const Node& node);
  bool is_constant(Id id, double value) const;

  Program program_;
  /// Each node by the hash of its contents.
  std::map<std::string, Id> known_;
  std::size_t numbers_ = 0, words_drawn_ = 0;
};

Term apply(Op unary, Term a);
Term where(Term condition, Term a, Term b);
Term gather(Term a, std::vector<std::uint32_t> indices);
Term slice(Term a, std::uint32_t first, std::uint32_t count);
/// A term of size 1, `size` times. Any other is left as it is.
Term broadcast(Term a, std::uint32_t size);
Term join(Term a, Term b);
Term sum(Term a);

/// The program of a C++ function that takes a Term for each of these sizes, and returns one.
template <class Function, class... Sizes>
Program trace(const Function& function, Sizes... sizes) {
  Builder builder({static_cast<std::uint32_t>(sizes)...});
  return [&]<std::size_t... Inputs>(std::index_sequence<Inputs...>) {
    const std::array<Term, sizeof...(Sizes)> inputs = {builder.input(Inputs)...};
    return builder.finish({std::apply(function, inputs)});
  }
  (std::index_sequence_for<Sizes...>());
}

inline Term operator-(Term a) { return apply(Op::negative, a); }

#define PERFSWEEP_OPERATOR(sign, op)                                                               \
  inline Term operator sign(Term a, Term b) { return a.builder->apply(Op::op, {a, b}); }           \
  inline Term operator sign(Term a, double b) { return operator sign(a, a.builder->constant(b)); } \
  inline Term operator sign(double a, Term b) { return operator sign(b.builder->constant(a), b); }
PERFSWEEP_OPERATOR(+, add)
PERFSWEEP_OPERATOR(-, subtract)
PERFSWEEP_OPERATOR(*, multiply)
PERFSWEEP_OPERATOR(/, divide)
PERFSWEEP_OPERATOR(<, less)
#undef PERFSWEEP_OPERATOR

inline Term square(Term a) { return a * a; }

}  // namespace perfsweep::program
