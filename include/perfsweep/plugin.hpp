#pragma once

#include "perfsweep/plugin_version.hpp"
#include "perfsweep/problem.hpp"

/// Makes the class TYPE the problem of this shared library, which `kind` names by its path.
#define PERFSWEEP_PLUGIN(TYPE, NAME, SUMMARY)                                \
  extern "C" __attribute__((visibility("default"))) void perfsweep_describe( \
      perfsweep::ProblemKind* kind) {                                        \
    *kind = perfsweep::describe<TYPE>(NAME, SUMMARY);                        \
  }
