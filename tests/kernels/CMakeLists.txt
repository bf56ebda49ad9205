perfsweep_test(kernels SOURCES kernels_test.cpp math_test.cpp
               LINK perfsweep_descent perfsweep_kernels perfsweep_problems)
# Highway compiles it once for each target by making it include itself.
set_source_files_properties(math_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
