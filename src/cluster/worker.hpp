#pragma once

#include "cluster/pool.hpp"
#include "cluster/world.hpp"

namespace perfsweep::cluster {

/// The life of a rank other than 0: says hello, does tasks, and returns when the coordinator says
/// so. `prepare` is called for each Setup that arrives.
void work(World& world, const Hello& hello, const std::function<Execute(Setup)>& prepare);

}  // namespace perfsweep::cluster
