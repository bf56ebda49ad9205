#include "sweep/choose_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "perfsweep/error.hpp"
#include "text/names.hpp"

namespace perfsweep::sweep {

Target choose_kernel(const std::string& wish, const std::vector<cluster::Hello>& ranks,
                     std::optional<Target> of_file) {
  std::vector<Target> common = ranks[0].targets;
  for (const cluster::Hello& rank : ranks) {
    std::erase_if(common,
                  [&rank](Target target) { return std::ranges::count(rank.targets, target) == 0; });
  }
  if (text::same_name(wish, "auto")) {
    return of_file && std::ranges::count(common, *of_file) > 0 ? *of_file : common.back();
  }
  std::vector<std::string> valid = {"auto"};
  for (const Target target : common) {
    if (text::same_name(wish, name_of(target))) return target;
    valid.emplace_back(name_of(target));
  }
  throw BadInput(fmt::format("--kernel: \"{}\" is not a kernel that every rank has; {}", wish,
                             text::suggest(wish, valid)));
}

}  // namespace perfsweep::sweep
