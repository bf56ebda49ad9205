#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace perfsweep {
inline namespace core {

/// The code that computed a run, slowest first within a family of processors.
/// Result files store these numbers, so they never change.
enum class Target : std::int8_t {
  reference = 0,
  portable = 1,
  sse4 = 2,
  avx2 = 3,
  avx512 = 4,
  neon = 5
};

inline constexpr std::array<std::string_view, 6> target_names = {"reference", "portable", "sse4",
                                                                 "avx2",      "avx512",   "neon"};

inline std::string_view name_of(Target target) {
  return target_names.at(static_cast<std::size_t>(target));
}

}  // namespace core
}  // namespace perfsweep
