#include "perfsweep/array.hpp"

#include <array>

namespace perfsweep {
namespace {

// For `Width` lanes at a time, whose sums then stay in registers. Each run's entries are added in
// their order, whatever the width.
template <std::size_t Width>
void add_squares(const double* values, std::size_t size, std::size_t lanes, std::size_t& lane,
                 double* result) {
  for (; lane + Width <= lanes; lane += Width) {
    std::array<double, Width> sums{};
    for (std::size_t row = lane; row < size * lanes; row += lanes) {
#pragma omp simd
      for (std::size_t i = 0; i < Width; ++i) sums[i] += values[row + i] * values[row + i];
    }
    std::copy_n(sums.begin(), Width, result + lane);
  }
}

}  // namespace

void squared_norms(const Array& array, PerRun& result) {
  detail::on_widest_vectors(
      [values = array.data(), size = array.size(), lanes = array.lanes(), sums = result.data()] {
        std::size_t lane = 0;
        add_squares<16>(values, size, lanes, lane, sums);
        add_squares<1>(values, size, lanes, lane, sums);
      });
}

}  // namespace perfsweep
