#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/draw.cpp"
#include <hwy/foreach_target.h>

#include <algorithm>
#include <cstring>

#include "kernels/settings.hpp"
#include "kernels/vector-inl.hpp"
#include "perfsweep/random.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
          std::span<std::uint32_t> rows) {
  draw_rows(seed, first, count, rows);
}

#else

/// A 32-bit word sits in the low half of each lane, and the high half is ignored.
constexpr hn::ScalableTag<std::uint64_t> wide;
constexpr hn::ScalableTag<std::uint32_t> narrow;
using Words = hn::Vec<hn::ScalableTag<std::uint64_t> >;

/// Independent vectors of counters, which hide the latency of the multiplications.
constexpr std::size_t interleaved = 3;
constexpr std::size_t draws_at_once = 4 * N * interleaved;

HWY_INLINE Words times(Words words, std::uint32_t factor) {
  return hn::MulEven(hn::BitCast(narrow, words), hn::Set(narrow, factor));
}

/// Both words scaled to 0 .. count − 1, side by side.
HWY_INLINE Words scaled_pair(Words low, Words high, std::uint32_t count) {
  return hn::BitCast(wide, hn::OddEven(hn::BitCast(narrow, times(high, count)),
                                       hn::BitCast(narrow, hn::ShiftRight<32>(times(low, count)))));
}

/// Philox4x32-10 (Salmon et al., 2011) at the counters (index, 0, Purpose::row) from `index` on.
HWY_INLINE void philox(std::uint64_t seed, std::uint64_t index, std::uint32_t count,
                       std::uint64_t* pairs) {
  Words c[interleaved][4];
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < interleaved; ++i) {
    c[i][0] = hn::Iota(wide, 0) + hn::Set(wide, index + i * N);
    c[i][1] = hn::ShiftRight<32>(c[i][0]);
    c[i][2] = hn::Zero(wide);
    c[i][3] = hn::Set(wide, static_cast<std::uint64_t>(Purpose::row));
  }
  PERFSWEEP_UNROLL
  for (std::uint64_t round = 0; round < 10; ++round) {
    const Words key0 = hn::Set(wide, seed + round * 0x9E3779B9);
    const Words key1 = hn::Set(wide, (seed >> 32) + round * 0xBB67AE85);
    PERFSWEEP_UNROLL
    for (auto& words : c) {
      const Words product0 = times(words[0], 0xD2511F53);
      const Words product1 = times(words[2], 0xCD9E8D57);
      words[0] = hn::Xor(hn::ShiftRight<32>(product1), hn::Xor(words[1], key0));
      words[1] = product1;
      words[2] = hn::Xor(hn::ShiftRight<32>(product0), hn::Xor(words[3], key1));
      words[3] = product0;
    }
  }
  PERFSWEEP_UNROLL
  for (std::size_t i = 0; i < interleaved; ++i) {
    hn::StoreInterleaved2(scaled_pair(c[i][0], c[i][1], count),
                          scaled_pair(c[i][2], c[i][3], count), wide, pairs + 2 * N * i);
  }
}

void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
          std::span<std::uint32_t> rows) {
  HWY_ALIGN std::uint64_t pairs[draws_at_once / 2];
  for (std::size_t done = 0; done < rows.size();) {
    const std::size_t skipped = (first + done) % 4;  // A counter gives four draws.
    const std::size_t taken = std::min(draws_at_once - skipped, rows.size() - done);
    philox(seed, (first + done) / 4, count, pairs);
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
