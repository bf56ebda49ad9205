#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/compiled_problem.hpp"
#include "kernels/kernel.hpp"
#include "kernels/machine.hpp"
#include "perfsweep/array.hpp"

namespace perfsweep::kernels {

/// Plain SGD at batch 1 with the update inside the problem's program. θ then stays in the program's
/// precision from step to step, and a small problem's whole step is one loop.
template <class Real>
class ProgramDescent {
 public:
  ProgramDescent(const CompiledProblem& problem, std::span<const std::uint64_t> seeds,
                 const PerRun& epsilon)
      : theta_(room_for(problem.parameters * epsilon.lanes())),
        deployed_(theta_),
        epsilon_(room_for(epsilon.lanes())),
        gamma_(room_for(1)),
        machine_(*problem.sgd_step, problem.arithmetic, epsilon.lanes(),
                 {{}, {}, {.steady = true}, {.shared = true}}, Purpose::sample,
                 Machine::Interface::own_precision) {
    std::copy_n(epsilon.data(), epsilon.lanes(), epsilon_.begin());
    machine_.set_seeds(seeds);
    machine_.bind(CompiledProblem::theta, theta_.data());
    machine_.bind(CompiledProblem::epsilon, epsilon_.data());
    machine_.bind(CompiledProblem::gamma, gamma_.data());
    machine_.prepare();
  }

  void advance(const Segment& segment, Array& theta, Array& deployed) {
    const std::size_t count = theta.size() * theta.lanes();
    std::copy_n(theta.data(), count, theta_.begin());
    std::copy_n(deployed.data(), count, deployed_.begin());
    machine_.bind(CompiledProblem::deployed, (segment.K == 1 ? theta_ : deployed_).data());
    Deployments deployments(segment);
    for (std::size_t i = 0; i < segment.gamma.size(); ++i, deployments.next()) {
      if (deployments.needs_copy()) deployed_ = theta_;
      gamma_[0] = static_cast<Real>(segment.gamma[i]);
      machine_.run(segment.first_step + i);
      std::copy_n(machine_.output<Real>(0), count, theta_.begin());
    }
    std::copy_n(theta_.begin(), count, theta.data());
    std::copy_n(deployed_.begin(), count, deployed.data());
  }

 private:
  static Aligned<Real> room_for(std::size_t count) { return Aligned<Real>(count + most_lanes); }

  Aligned<Real> theta_, deployed_, epsilon_, gamma_;
  Machine machine_;
};

}  // namespace perfsweep::kernels
