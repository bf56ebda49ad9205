#include "kernels/simd.hpp"

#include "kernels/dispatch.hpp"
// Highway's headers come after dispatch.hpp.
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/settings.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::kernels {

std::vector<Target> available_targets() {
  std::vector<Target> targets = {Target::reference, Target::portable};
  const std::int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
  for (const auto& [target, bit] : {std::pair{Target::sse4, HWY_SSE4},
                                    {Target::avx2, HWY_AVX2},
                                    {Target::avx512, HWY_AVX3},
                                    {Target::neon, HWY_NEON}}) {
    if ((usable & bit) != 0) targets.push_back(target);
  }
  return targets;
}

std::unique_ptr<Kernel> make_simd_kernel(Target target, Precision precision,
                                         const BuiltInClassifier::Description& problem,
                                         double batch, const Domain& domain) {
  static const std::vector<Target> available = available_targets();
  if (target == Target::reference || std::ranges::count(available, target) == 0) {
    throw BadInput(fmt::format("this processor cannot run the {} kernels", name_of(target)));
  }
  const StepSettings steps{target, precision, domain,
                           std::isinf(batch) ? 0 : static_cast<std::size_t>(batch)};
  if (const auto* linear = std::get_if<LinearSettings>(&problem))
    return make_linear_kernel({*linear, steps});
  return make_network_kernel({std::get<NetworkSettings>(problem), steps});
}

}  // namespace perfsweep::kernels
