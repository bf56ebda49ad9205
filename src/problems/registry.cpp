#include "problems/registry.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "perfsweep/version.hpp"
#include "text/names.hpp"

namespace perfsweep::problems {

const std::vector<ProblemKind>& built_in_problems() {
  static const std::vector<ProblemKind> kinds = {
      linear_problem(), network_problem(), gaussian_problem(), ring_problem(), experts_problem()};
  return kinds;
}

const ProblemKind& find_problem(const std::string& name) {
  std::vector<std::string> names;
  for (const ProblemKind& kind : built_in_problems()) {
    if (text::same_name(kind.name, name)) return kind;
    names.push_back(kind.name);
  }
  throw BadInput(fmt::format("unknown problem \"{}\"; {}", name, text::suggest(name, names)));
}

ProblemKind load_plugin(const std::filesystem::path& path) {
  const std::string name = std::filesystem::absolute(path).string();
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw BadInput(fmt::format("cannot load the plug-in {}", dlerror()));
  const auto version = reinterpret_cast<const char* (*)()>(dlsym(library, "perfsweep_version"));
  if (version != nullptr && version() != std::string_view(PERFSWEEP_VERSION)) {
    throw BadInput(
        fmt::format("the plug-in {} was built for perfsweep {}, and this is {}; build it again",
                    name, version(), PERFSWEEP_VERSION));
  }
  const auto fill = reinterpret_cast<void (*)(ProblemKind*)>(dlsym(library, "perfsweep_describe"));
  if (version == nullptr || fill == nullptr) {
    throw BadInput(fmt::format("{} is not a plug-in: it lacks a PERFSWEEP_PLUGIN line", name));
  }
  ProblemKind kind;
  fill(&kind);
  for (const ProblemKind& taken : built_in_problems()) {
    if (text::same_name(taken.name, kind.name)) {
      throw BadInput(
          fmt::format("the plug-in {} calls its problem \"{}\", as a built-in one is "
                      "called; give it another name",
                      name, kind.name));
    }
  }
  return kind;
}

}  // namespace perfsweep::problems
