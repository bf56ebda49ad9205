#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <type_traits>

#include "perfsweep/rows.hpp"

namespace perfsweep {

/// The runs that step together are a bundle. They lie side by side in the lanes of SIMD vectors,
/// and spare lanes fill the last vector.
struct BundleSize {
  std::size_t runs = 1;
  std::size_t lanes = 1;
};

/// A vector for each run of a bundle, such as θ or a gradient. It starts as zeros.
class Array {
 public:
  Array(std::size_t size, BundleSize bundle)
      : size_(size), bundle_(bundle), values_((size * bundle.lanes + 7) / 8 * 8) {}

  /// The length of each run's vector.
  std::size_t size() const { return size_; }
  std::size_t runs() const { return bundle_.runs; }
  std::size_t lanes() const { return bundle_.lanes; }
  /// Entry i of every run, and then entry i + 1.
  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }
  double& operator()(std::size_t i, std::size_t run) { return values_[i * lanes() + run]; }
  double operator()(std::size_t i, std::size_t run) const { return values_[i * lanes() + run]; }

  /// One run's vector, to read or to assign.
  Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<>> of_run(std::size_t run) {
    return {data() + run, static_cast<Eigen::Index>(size_), stride()};
  }
  Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>> of_run(std::size_t run) const {
    return {data() + run, static_cast<Eigen::Index>(size_), stride()};
  }
  /// A copy of it, for arithmetic of your own.
  Eigen::VectorXd copy_of_run(std::size_t run) const { return of_run(run); }

 private:
  Eigen::InnerStride<> stride() const { return {static_cast<Eigen::Index>(lanes())}; }

  std::size_t size_;
  BundleSize bundle_;
  /// Padded to whole vectors.
  AlignedDoubles values_;
};

/// One number for each run of a bundle, such as a loss or a norm.
class PerRun : public Array {
 public:
  explicit PerRun(BundleSize bundle) : Array(1, bundle) {}
  double& operator[](std::size_t run) { return data()[run]; }
  double operator[](std::size_t run) const { return data()[run]; }
};

namespace detail {

/// An operand of `each`. Its step between entries is known to the compiler, which can then keep a
/// number of a run in a register while it goes through the entries.
template <class Number, bool IsPerRun>
struct Operand {
  Number* values;
  static constexpr bool is_per_run = IsPerRun;
  Number& at(std::size_t row, std::size_t lane) const {
    return values[(IsPerRun ? 0 : row) + lane];
  }
};

template <class Function, class... Operands>
[[gnu::always_inline]] inline void apply(Function function, std::size_t size, std::size_t lanes,
                                         Operands... operands) {
  if constexpr (!(Operands::is_per_run || ...)) {
#pragma omp simd
    for (std::size_t i = 0; i < size * lanes; ++i) function(operands.at(i, 0)...);
  } else if (lanes == 1) {
    for (std::size_t i = 0; i < size; ++i) function(operands.at(i, 0)...);
  } else {
    for (std::size_t row = 0; row < size * lanes; row += lanes) {
#pragma omp simd
      for (std::size_t lane = 0; lane < lanes; ++lane) function(operands.at(row, lane)...);
    }
  }
}

#ifdef __x86_64__
template <class Loops>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(Loops loops) {
  loops();
}
#endif

/// Runs the loops on wider vectors where the processor has them. No product is fused with a sum,
/// so the bits are the same.
template <class Loops>
void on_widest_vectors(const Loops& loops) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2(loops);
#endif
  loops();
}

template <class Values>
auto operand_of(Values& values) {
  using Number = std::remove_pointer_t<decltype(values.data())>;
  return Operand<Number, std::is_same_v<std::remove_const_t<Values>, PerRun>>{values.data()};
}

}  // namespace detail

/// Calls `function` on each entry of each run, with one number from every operand, in SIMD lanes.
/// A parameter `double&` is written. A PerRun gives a run's number to all of that run's entries,
/// in their order, so it can also gather a sum.
template <class Function, class... Operands>
void each(const Function& function, Operands&... operands) {
  const std::size_t size = std::max({operands.size()...});
  const std::size_t lanes = std::max({operands.lanes()...});
  if (((operands.size() != size && !detail::operand_of(operands).is_per_run) || ...)) {
    throw std::length_error("each() is given arrays of different lengths");
  }
  detail::on_widest_vectors([function, size, lanes, ... views = detail::operand_of(operands)] {
    detail::apply(function, size, lanes, views...);
  });
}

inline void fill(Array& array, double value) {
  std::fill_n(array.data(), array.size() * array.lanes(), value);
}

/// The squared Euclidean norm of each run's vector.
void squared_norms(const Array& array, PerRun& result);

}  // namespace perfsweep
