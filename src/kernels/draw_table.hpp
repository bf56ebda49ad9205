#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/instruction.hpp"

namespace perfsweep::kernels {

/// The draws of a program for its coming samples. They are made once for each seed, however many
/// runs have that seed, and for many samples at a time, which fills the vectors even for one run.
class DrawTable {
 public:
  DrawTable(Arithmetic arithmetic, Purpose purpose, std::vector<const program::Node*> nodes,
            std::size_t lanes);

  /// With a seed for each run, the lanes are runs. With `lanes_are_samples` there is one seed, and
  /// lane i has the sample that is i after the one asked for.
  void set_seeds(std::span<const std::uint64_t> seeds, bool lanes_are_samples);
  /// Writes the draws of the table's node number `node` in one sample, as an array of lanes.
  void read(std::size_t node, std::uint64_t sample, void* result);

 private:
  void refill(std::uint64_t first);
  std::byte* value_at(std::size_t place) { return &values_[place * arithmetic_.number_size()]; }

  Arithmetic arithmetic_;
  void (*deal_)(const DrawDealing&);
  Purpose purpose_;
  std::vector<const program::Node*> nodes_;
  std::size_t lanes_;
  /// Where each node's numbers start among those of a sample, and after the last how many those
  /// are.
  std::vector<std::size_t> starts_ = {0};
  /// For each group of neighbouring lanes with one seed: that seed, and the lane after its last.
  std::vector<std::uint64_t> seeds_;
  std::vector<std::size_t> group_ends_;
  /// As in DrawDealing.
  std::size_t group_size_ = 0;
  bool lanes_are_samples_ = false;
  /// The table holds `held_` samples from `first_` on, and has room for `room_`.
  std::uint64_t first_ = 0;
  std::size_t held_ = 0, room_ = 0;
  /// For each seed and each number that a sample draws, its value in each sample.
  Aligned<std::byte> values_;
};

}  // namespace perfsweep::kernels
