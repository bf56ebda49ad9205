set(per_target_sources draw.cpp draw_numbers.cpp instructions.cpp linear.cpp network.cpp simd.cpp)
perfsweep_library(kernels
  SOURCES chunked_kernel.cpp chunked_oracle.cpp compiled_problem.cpp crew.cpp draw_table.cpp fused_loops.cpp
          machine.cpp program_kernel.cpp reference_kernel.cpp sample_means.cpp seating.cpp team.cpp
          traced_rule.cpp ${per_target_sources}
  LINK perfsweep_core perfsweep_problems perfsweep_program PkgConfig::highway OpenMP::OpenMP_CXX)
# Without Xbyak a traced program has the same bits, and is slower.
find_path(XBYAK_HEADERS xbyak/xbyak.h)
if(XBYAK_HEADERS AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(fused_loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_DEFINITIONS PERFSWEEP_HAS_XBYAK)
  file(CREATE_LINK ${XBYAK_HEADERS}/xbyak ${PROJECT_BINARY_DIR}/small_libraries/xbyak SYMBOLIC)
  target_include_directories(perfsweep_kernels SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/small_libraries)
endif()
# Highway compiles a file once for each target by making it include itself.
set_source_files_properties(${per_target_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# These loops are vectorised by hand; the compiler's own attempts on what is left only add checks.
set_source_files_properties(draw_numbers.cpp instructions.cpp linear.cpp network.cpp
                            PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
