#pragma once

#include <cstdint>
#include <span>

#include "perfsweep/rows.hpp"

namespace perfsweep::kernels {

/// The smallest θᵢ that an entropy step leaves: a weight of exactly 0 could never grow again.
inline constexpr double smallest_weight = 1e-300;

/// Consecutive steps that all lanes take.
struct Segment {
  /// How many steps each run has taken before.
  std::int64_t first_step;
  /// One step size for each step.
  std::span<const double> gamma;
};

/// One run of a bundle.
struct Lane {
  std::uint64_t seed;
  double epsilon;
  /// The rows of each step in turn, `batch` to a step; empty for the full batch.
  /// Lanes of one seed are neighbours and point to the same draws.
  std::span<const std::uint32_t> draws;
  std::span<double> theta;
  /// The model that the data respond to. The kernel sets it to θ before each step whose number is
  /// a multiple of K. It is read only by a segment that starts between two deployments.
  std::span<double> deployed;
  /// Gains θ before each step. Empty unless the domain is constrained.
  std::span<double> theta_sum;
};

/// A model to measure on the distribution that it induces itself, and the outcome.
struct Probe {
  std::uint64_t seed;
  double epsilon;
  std::span<const double> theta;

  double sps = 0;       ///< ‖∇₁J(θ; θ)‖², the regulariser included
  double risk = 0;      ///< J(θ; θ), the regulariser included
  double accuracy = 0;  ///< the share of rows with (score > 0) == (y > 0), after they respond
};

/// The arithmetic of one problem, batch size and domain. A kernel keeps no state, and a lane's bits
/// depend on that lane alone: not on its neighbours, the thread count or where segments are cut.
/// `threads` is an offer; a kernel takes it only for work that repays starting a nested OpenMP
/// team.
class Kernel {
 public:
  enum class Measure { everything, risk_and_accuracy };

  virtual ~Kernel() = default;
  /// How many runs fill a bundle. Any number of lanes works.
  virtual std::size_t width() const = 0;
  virtual void advance(const Rows& rows, std::int64_t K, const Segment& segment,
                       std::span<const Lane> lanes, int threads) const = 0;
  virtual void evaluate(const Rows& rows, Measure what, std::span<Probe> probes,
                        int threads) const = 0;
  /// The same numbers as perfsweep::draw_rows.
  virtual void draw(std::uint64_t seed, std::uint64_t first, std::uint32_t count,
                    std::span<std::uint32_t> rows) const = 0;
};

}  // namespace perfsweep::kernels
