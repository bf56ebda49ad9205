perfsweep_library(descent
  SOURCES bundle.cpp engine.cpp recording.cpp reference_kernel.cpp sampling.cpp schedule.cpp
          variant.cpp
  LINK perfsweep_kernels perfsweep_spec OpenMP::OpenMP_CXX)
