perfsweep_library(descent
  SOURCES bundle.cpp engine.cpp recording.cpp reference_kernel.cpp sampling.cpp schedule.cpp
          variant.cpp
  LINK perfsweep_core perfsweep_data perfsweep_kernels perfsweep_problems perfsweep_spec
       perfsweep_text OpenMP::OpenMP_CXX)
