#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/peak_bench.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

constexpr std::size_t N = lanes_of<double>;

/// Independent chains of multiply-adds on registers. Returns the number of operations.
double multiply_adds(double* values, std::size_t rounds) {
  constexpr std::size_t chains = 12;
  const auto half = all<double>(0.5);
  VecOf<double> sums[chains];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < chains; ++i) sums[i] = load(values + i * N);
  for (std::size_t round = 0; round < rounds; ++round) {
    PERFSWEEP_UNROLL
    for (auto& sum : sums) sum = hn::MulAdd(sum, half, half);
  }
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < chains; ++i) store(sums[i], values + i * N);
  return 2.0 * chains * N * rounds;
}

void tanh_of_each(std::span<double> values) { apply_tanh(values.data(), values.size() / N, N); }

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <benchmark/benchmark.h>

#include "kernels/simd.hpp"

namespace perfsweep::kernels {
namespace {

void multiply_add_peak(benchmark::State& state) {
  const auto run = PERFSWEEP_FOR_TARGET(available_targets().back(), multiply_adds);
  AlignedDoubles values(128);
  double operations = 0;
  while (state.KeepRunning()) operations += run(values.data(), 10'000);
  state.counters["flops"] = {operations, benchmark::Counter::kIsRate};
  state.SetLabel(std::string(name_of(available_targets().back())));
}
BENCHMARK(multiply_add_peak);

void vector_tanh(benchmark::State& state) {
  const auto run = PERFSWEEP_FOR_TARGET(available_targets().back(), tanh_of_each);
  AlignedDoubles values(640, 0.7);
  while (state.KeepRunning()) run(values);
  state.SetItemsProcessed(state.iterations() * std::ssize(values));
}
BENCHMARK(vector_tanh);

}  // namespace
}  // namespace perfsweep::kernels
#endif
