perfsweep_library(descent
  SOURCES reference_kernel.cpp
  LINK perfsweep_problems OpenMP::OpenMP_CXX)
