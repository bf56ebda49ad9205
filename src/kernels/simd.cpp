#include "kernels/simd.hpp"

#include "kernels/dispatch.hpp"
// Highway's headers come after dispatch.hpp.
#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/shapes.hpp"
#include "perfsweep/error.hpp"

namespace perfsweep::kernels {
namespace {

Loss loss_named(const std::string& name) {
  if (name == "sigmoid") return Loss::sigmoid;
  return name == "logistic" ? Loss::logistic : Loss::hinge;
}

std::vector<std::size_t> layer_widths(std::size_t features, const std::vector<double>& hidden) {
  std::vector<std::size_t> widths = {features};
  for (const double width : hidden) widths.push_back(static_cast<std::size_t>(width));
  widths.push_back(1);
  return widths;
}

AlignedDoubles padded_like_a_row(std::span<const double> values) {
  AlignedDoubles padded(values.begin(), values.end());
  padded.resize(Rows(0, values.size()).stride());
  return padded;
}

}  // namespace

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

std::unique_ptr<Kernel> make_simd_kernel(Target target, const Settings& settings,
                                         std::span<const double> moving, const Domain& domain) {
  const std::string& kind = settings.word("kind");
  if (target == Target::reference || (kind != "linear" && kind != "network")) return nullptr;
  static const std::vector<Target> available = available_targets();
  if (std::ranges::count(available, target) == 0) {
    throw BadInput(fmt::format("this processor cannot run the {} kernels", name_of(target)));
  }
  const double batch = settings.number("batch");
  const Shape shape{.target = target,
                    .domain = domain,
                    .batch = std::isinf(batch) ? 0 : static_cast<std::size_t>(batch),
                    .l2 = settings.number("l2"),
                    .only_positive_move = settings.word("movers") == "positive",
                    .features = moving.size(),
                    .moving = padded_like_a_row(moving)};
  if (kind == "linear") {
    return make_linear_kernel({shape, loss_named(settings.word("loss")), settings.number("c"),
                               settings.flag("intercept")});
  }
  return make_network_kernel({shape, layer_widths(moving.size(), settings.numbers("hidden")),
                              settings.whole("response_steps")});
}

}  // namespace perfsweep::kernels
