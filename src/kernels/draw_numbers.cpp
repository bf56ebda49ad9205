#include <array>
#include <limits>
#include <numbers>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/draw_numbers.cpp"
#include <hwy/foreach_target.h>

#include "kernels/instruction.hpp"
#include "kernels/philox-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace perfsweep::kernels::HWY_NAMESPACE {

// Uniform draws are made in float64 and then rounded, so a seed gives the same samples in both
// precisions, to float32's digits.
using Vec = VecOf<double>;
constexpr std::size_t N = lanes_of<double>;
constexpr std::size_t together = 2;
static_assert(DrawRequest::granule % (together * N) == 0);

/// Σ cₖ zᵏ. The even and the odd terms are two chains, which overlap.
template <std::size_t Count, class V, class Real = RealOf<V>>
HWY_INLINE V polynomial(const std::array<double, Count>& c, V z) {
  static_assert(Count % 2 == 0);
  const V square = z * z;
  V even = all<Real>(c[Count - 2]), odd = all<Real>(c[Count - 1]);
  PERFSWEEP_UNROLL
  for (std::size_t k = Count - 2; k > 0; k -= 2) {
    even = hn::MulAdd(even, square, all<Real>(c[k - 2]));
    odd = hn::MulAdd(odd, square, all<Real>(c[k - 1]));
  }
  return hn::MulAdd(odd, z, even);
}

/// −2 log u for a normal number u = 2ᵉm, with m between √½ and √2. There log m is 2 artanh s, where
/// s = (m − 1)/(m + 1). Ten terms of that series leave a relative error of 3e-17, and four of 9e-8.
template <class V, class Real = RealOf<V>>
HWY_INLINE V minus_twice_log(V u) {
  static constexpr auto series = [] {
    std::array<double, is_double<Real> ? 10 : 4> c{};
    for (std::size_t k = 0; k < c.size(); ++k) c[k] = -4 / (2.0 * k + 1);
    return c;
  }();
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  constexpr double exponent_bias = std::numeric_limits<Real>::max_exponent - 1;
  constexpr auto whole_numbers = 1ULL << fraction_bits;
  constexpr hn::RebindToUnsigned<Tag<Real>> bits;
  const auto bits_of = [&](double value) HWY_ATTR { return hn::BitCast(bits, all<Real>(value)); };
  const auto root_half = bits_of(std::numbers::sqrt2 / 2);
  const auto shifted = hn::BitCast(bits, u) + (bits_of(1) - root_half);
  const V m =
      hn::BitCast(tag<Real>, hn::And(shifted, hn::Set(bits, whole_numbers - 1)) + root_half);
  // With the exponent of `whole_numbers`, the lowest bits count as a whole number.
  const V e = hn::BitCast(tag<Real>,
                          hn::Or(hn::ShiftRight<fraction_bits>(shifted), bits_of(whole_numbers))) -
              all<Real>(whole_numbers + exponent_bias);
  const V s = (m - all<Real>(1)) / (m + all<Real>(1));
  return hn::MulAdd(s, polynomial(series, s * s), e * all<Real>(-2 * std::numbers::ln2));
}

/// cos(2πv) for v in [0, 1], which is sin(2πt) at t = |v − ½| − ¼. Since |t| ≤ ¼, twelve terms of
/// the sine's series leave an error below 1e-20, and six below 6e-8.
template <class V, class Real = RealOf<V>>
HWY_INLINE V cos_of_turns(V v) {
  static constexpr auto series = [] {
    constexpr double turn = 2 * std::numbers::pi;
    std::array<double, is_double<Real> ? 12 : 6> c{turn};
    for (std::size_t k = 1; k < c.size(); ++k) {
      c[k] = -c[k - 1] * turn * turn / (2.0 * k * (2.0 * k + 1));
    }
    return c;
  }();
  const V t = hn::Abs(v - all<Real>(0.5)) - all<Real>(0.25);
  return t * polynomial(series, t * t);
}

template <class Real>
HWY_INLINE void store_rounded(Vec value, Real* to) {
  if constexpr (is_double<Real>) {
    store(value, to);
  } else {
    hn::StoreU(hn::DemoteTo(like_doubles<Real>, value), like_doubles<Real>, to);
  }
}

/// The streams of consecutive samples, read word by word as Random reads them. Each stage goes
/// through all the samples before the next begins, so that the processor overlaps their long
/// chains.
class Streams {
 public:
  explicit Streams(const DrawRequest& request) : request_(request), count_(request.count) {}

  /// (m + ½)/2⁵², where m is the first 52 bits of two words.
  template <class Real>
  void read_uniform(std::size_t position, Real* values) {
    const std::uint64_t* high = word(position);
    const std::uint64_t* low = word(position + 1);
    for (std::size_t i = 0; i < count_; i += N) {
      const Words bits = hn::Or(hn::ShiftLeft<32>(hn::Load(wide, high + i)),
                                hn::And(hn::Load(wide, low + i), hn::Set(wide, 0xFFFFFFFF)));
      // With the exponent of 1 these bits are 1 + m/2⁵², and the subtraction is exact.
      const Vec above_one = hn::BitCast(
          tag<double>, hn::Or(hn::ShiftRight<12>(bits), hn::BitCast(wide, all<double>(1))));
      store_rounded(above_one - all<double>(1 - 0x1p-53), values + i);
    }
  }

  /// Box–Muller: √(−2 log U) cos(2πV).
  template <class Real>
  void read_normal(std::size_t position, Real* values) {
    HWY_ALIGN Real turns[DrawRequest::most];
    read_uniform(position, values);
    read_uniform(position + 2, turns);
    for (std::size_t i = 0; i < count_; i += lanes_of<Real>)
      store(minus_twice_log(load(values + i)), values + i);
    for (std::size_t i = 0; i < count_; i += lanes_of<Real>) {
      store(hn::Sqrt(load(values + i)) * cos_of_turns(load(turns + i)), values + i);
    }
  }

  template <class Real>
  void read_sign(std::size_t position, std::size_t bit, Real* values) {
    const std::uint64_t* words = word(position);
    for (std::size_t i = 0; i < count_; i += N) {
      const auto is_set =
          hn::TestBit(hn::Load(wide, words + i), hn::Set(wide, std::uint64_t{1} << bit));
      store_rounded(
          hn::IfThenElse(hn::RebindMask(tag<double>, is_set), all<double>(1), all<double>(-1)),
          values + i);
    }
  }

 private:
  /// One word of each sample. It lasts until a word of the second block after it is asked for.
  const std::uint64_t* word(std::size_t position) {
    if (position / 4 != block_) make_block(position / 4);
    return words_[position % 8];
  }

  HWY_NOINLINE void make_block(std::size_t block) {
    block_ = block;
    const std::uint64_t seed = request_.seed, first = request_.first;
    const Purpose purpose = request_.purpose;
    auto* const kept = &words_[block % 2 * 4];
    for (std::size_t i = 0, count = count_; i < count; i += together * N) {
      Words words[together][4];
      philox(seed, purpose, first + i, static_cast<std::uint32_t>(block), words);
      PERFSWEEP_UNROLL
      for (std::size_t v = 0; v < together * 4; ++v) {
        hn::Store(words[v / 4][v % 4], wide, kept[v % 4] + i + v / 4 * N);
      }
    }
  }

  const DrawRequest& request_;
  const std::size_t count_;
  std::size_t block_ = -1;
  HWY_ALIGN std::uint64_t words_[8][DrawRequest::most];
};

/// Keeps 1 − u and u − ½ of a uniform draw as far from their ends as float32 can tell.
HWY_INLINE void move_off_the_ends(float* uniforms, std::size_t count) {
  for (std::size_t i = 0; i < count; i += lanes_of<float>) {
    const auto u = hn::Max(load(uniforms + i), all<float>(0x1p-24));
    store(hn::Min(u, all<float>(1 - 0x1p-24)), uniforms + i);
  }
}

template <class Real>
void draw_in(const DrawRequest& request) {
  Streams streams(request);
  auto* values = static_cast<Real*>(request.values);
  for (const program::Node* node : request.nodes) {
    const std::size_t first_word = node->indices[0];
    for (std::size_t i = 0; i < node->size; ++i, values += request.count) {
      if (node->op == program::Op::normal) {
        streams.read_normal(first_word + 4 * i, values);
      } else if (node->op == program::Op::uniform) {
        streams.read_uniform(first_word + 2 * i, values);
        if constexpr (!is_double<Real>) move_off_the_ends(values, request.count);
      } else {
        streams.read_sign(first_word + i / 32, i % 32, values);
      }
    }
  }
}

void draw_numbers(Precision precision, const DrawRequest& request) {
  precision == Precision::float64 ? draw_in<double>(request) : draw_in<float>(request);
}

}  // namespace perfsweep::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void perfsweep::kernels::draw_numbers_on(Arithmetic arithmetic, const DrawRequest& request) {
  PERFSWEEP_FOR_TARGET(arithmetic.target, draw_numbers)(arithmetic.precision, request);
}
#endif
