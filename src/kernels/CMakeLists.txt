perfsweep_library(kernels
  SOURCES chunked_kernel.cpp chunked_oracle.cpp draw.cpp linear.cpp network.cpp reference_kernel.cpp
          seating.cpp simd.cpp team.cpp
  LINK perfsweep_core perfsweep_problems PkgConfig::highway OpenMP::OpenMP_CXX)
# Highway compiles a file once for each target by making it include itself.
set_target_properties(perfsweep_kernels PROPERTIES UNITY_BUILD OFF)
# These loops are vectorised by hand; the compiler's own attempts on what is left only add checks.
set_source_files_properties(linear.cpp network.cpp PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
