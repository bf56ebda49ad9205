#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/draw.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cstring>

#include "kernels/philox-inl.hpp"
#include "kernels/settings.hpp"
#include "perfsweep/random.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
          std::span<std::uint32_t> rows) {
  draw_rows(seed, first, count, rows);
}

#else

constexpr std::size_t interleaved = 3;
constexpr std::size_t draws_at_once = 4 * lanes_of<double> * interleaved;

/// Both words scaled to 0 .. count − 1, side by side.
HWY_INLINE Words scaled_pair(Words low, Words high, std::uint32_t count) {
  return hn::BitCast(wide, hn::OddEven(hn::BitCast(narrow, times(high, count)),
                                       hn::BitCast(narrow, hn::ShiftRight<32>(times(low, count)))));
}

/// The row numbers of the counters from `index` on.
HWY_INLINE void draw_pairs(std::uint64_t seed, std::uint64_t index, std::uint32_t count,
                           std::uint64_t* pairs) {
  Words c[interleaved][4];
  philox(seed, Purpose::row, index, 0, c);
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < interleaved; ++i) {
    hn::StoreInterleaved2(scaled_pair(c[i][0], c[i][1], count),
                          scaled_pair(c[i][2], c[i][3], count), wide,
                          pairs + 2 * lanes_of<double> * i);
  }
}

void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
          std::span<std::uint32_t> rows) {
  HWY_ALIGN std::uint64_t pairs[draws_at_once / 2];
  for (std::size_t done = 0; done < rows.size();) {
    const std::size_t skipped = (first + done) % 4;  // A counter gives four draws.
    const std::size_t taken = std::min(draws_at_once - skipped, rows.size() - done);
    draw_pairs(seed, (first + done) / 4, count, pairs);
    std::memcpy(&rows[done],
                std::as_bytes(std::span(pairs)).subspan(skipped * sizeof(std::uint32_t)).data(),
                taken * sizeof(std::uint32_t));
    done += taken;
  }
}

#endif

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void perfsweep::kernels::draw_rows_on(Target target, std::uint64_t seed, std::uint64_t first,
                                      std::uint32_t count, std::span<std::uint32_t> rows) {
  PERFSWEEP_FOR_TARGET(target, draw)(seed, first, count, rows);
}
#endif
