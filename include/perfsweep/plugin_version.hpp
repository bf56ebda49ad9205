#pragma once

#include "perfsweep/version.hpp"

/// The version is plain C, so that any release can read it before it touches a C++ type.
extern "C" [[gnu::used, gnu::visibility("default")]] inline const char* perfsweep_version() {
  return PERFSWEEP_VERSION;
}
