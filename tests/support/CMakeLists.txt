add_library(perfsweep_test_support STATIC program.cpp)
target_include_directories(perfsweep_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(perfsweep_test_support PRIVATE
  PERFSWEEP_PROGRAM="$<TARGET_FILE:perfsweep>" PERFSWEEP_MPIRUN="${MPIEXEC_EXECUTABLE}")
target_compile_options(perfsweep_test_support PRIVATE -O0)
target_link_libraries(perfsweep_test_support PUBLIC perfsweep_store)
