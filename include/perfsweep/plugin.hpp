#pragma once

#include "perfsweep/problem.hpp"
#include "perfsweep/version.hpp"

/// Makes the class TYPE the problem of this shared library, which a spec names by its path.
/// The version is plain C, so that any release can read it before it touches a C++ type.
#define PERFSWEEP_PLUGIN(TYPE, NAME, SUMMARY)                                         \
  extern "C" __attribute__((visibility("default"))) const char* perfsweep_version() { \
    return PERFSWEEP_VERSION;                                                         \
  }                                                                                   \
  extern "C" __attribute__((visibility("default"))) void perfsweep_describe(          \
      perfsweep::ProblemKind* kind) {                                                 \
    *kind = perfsweep::describe<TYPE>(NAME, SUMMARY);                                 \
  }
