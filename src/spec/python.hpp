#pragma once

#include <sys/types.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace perfsweep::spec {

/// How a script of ours ends under a Python that is too old or lacks a package.
inline constexpr int unfit_python = 69;

/// The Pythons to try in turn: the one that PERFSWEEP_PYTHON names, or else the usual two.
std::vector<std::string> python_candidates();
/// A script that comes with the program, in the build tree or the install.
std::filesystem::path python_script(const char* name);

/// The Python process that traces the user's classes. It is started for this object, unless
/// PERFSWEEP_TRACER names the socket of one that is waiting, as a notebook is.
class Tracer {
 public:
  /// Throws BadInput if no Python with NumPy is found.
  Tracer();
  ~Tracer();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  /// Throws BadInput with Python's message if the user's code is at fault.
  nlohmann::json ask(const nlohmann::json& question);

 private:
  bool start(const std::string& python);
  void hang_up();
  /// Empty if Python has ended.
  std::string read_line();

  int socket_ = -1;
  pid_t process_ = 0;
};

}  // namespace perfsweep::spec
