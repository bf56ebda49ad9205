perfsweep_library(kernels
  SOURCES chunked_kernel.cpp draw.cpp linear.cpp network.cpp seating.cpp simd.cpp
  LINK PkgConfig::highway OpenMP::OpenMP_CXX)
# Highway compiles a file once for each target by making it include itself.
set_target_properties(perfsweep_kernels PROPERTIES UNITY_BUILD OFF)
