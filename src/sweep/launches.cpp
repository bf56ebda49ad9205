#include "sweep/launches.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "perfsweep/version.hpp"

namespace perfsweep::sweep {
namespace {

std::string text_in(const Launch& launch, const char* key) {
  const auto found = launch.find(key);
  return found != launch.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace

Launch new_launch(const cluster::Setup& setup, const std::string& libm_hash,
                  const std::string& command) {
  Launch launch = {{"version", PERFSWEEP_VERSION},
                   {"time", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
                   {"ranks", setup.threads.size()},
                   {"threads", std::ranges::max(setup.threads)},
                   {"kernel", name_of(setup.target)},
                   {"libm", libm_hash}};
  if (setup.target != Target::reference) launch["arithmetic"] = arithmetic_revision;
  if (!setup.plugin_hash.empty()) launch["plugin_hash"] = setup.plugin_hash;
  // JSON's escapes lengthen a command, and the row must keep room for the launch's ending.
  std::string shown = command.substr(0, 180);
  while (to_row(shown).size() > 240) shown.pop_back();
  launch["command"] = shown;
  return launch;
}

std::string to_row(const Launch& launch) {
  return launch.dump(-1, ' ', false, Launch::error_handler_t::replace);
}

std::vector<Launch> launches_of(const store::ResultReader& file) {
  std::vector<Launch> launches;
  for (const std::string& row : file.launches()) {
    Launch launch = Launch::parse(row, nullptr, false);
    if (launch.is_object()) launches.push_back(std::move(launch));
  }
  return launches;
}

std::string first_recorded(const store::ResultReader& file, const char* key) {
  for (const Launch& launch : launches_of(file)) {
    if (std::string text = text_in(launch, key); !text.empty()) return text;
  }
  return "";
}

std::optional<Target> first_kernel(const store::ResultReader& file) {
  const auto* name = std::ranges::find(target_names, first_recorded(file, "kernel"));
  if (name == target_names.end()) return {};
  return static_cast<Target>(name - target_names.begin());
}

std::optional<int> first_arithmetic(const store::ResultReader& file) {
  for (const Launch& launch : launches_of(file)) {
    if (const std::string kernel = text_in(launch, "kernel");
        kernel.empty() || kernel == name_of(Target::reference))
      continue;
    const auto found = launch.find("arithmetic");
    return found != launch.end() && found->is_number() ? found->get<int>() : first_revision;
  }
  return {};
}

bool knows_plugin(const store::ResultReader& file, const std::string& hash) {
  const auto has_hash = [&hash](const Launch& launch) {
    return text_in(launch, "plugin_hash") == hash;
  };
  return hash == file.experiment().plugin_hash ||
         (!hash.empty() && std::ranges::any_of(launches_of(file), has_hash));
}

}  // namespace perfsweep::sweep
