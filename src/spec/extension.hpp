#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/experiment.hpp"

namespace perfsweep::spec {

/// The experiment whose axes are the union of both. A key that is an axis in either is one in the
/// result. Any other difference throws BadSetting, which calls the two by the names given.
Experiment unite(const Experiment& first, const std::string& first_name, const Experiment& second,
                 const std::string& second_name);

/// Finds the runs of one experiment in another whose axes contain its own.
class RunMap {
 public:
  RunMap(const Experiment& part, const Experiment& whole);
  std::size_t operator()(std::size_t run) const;

 private:
  const Grid& part_;
  const Grid& whole_;
  std::vector<std::size_t> variant_, epsilon_, K_, T_, seed_;
};

}  // namespace perfsweep::spec
