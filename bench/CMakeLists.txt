find_package(benchmark REQUIRED)
add_executable(kernels_bench kernels_bench.cpp peak_bench.cpp)
target_include_directories(kernels_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kernels_bench PRIVATE perfsweep_kernels benchmark::benchmark_main)
# Highway compiles a file once for each target by making it include itself.
set_target_properties(kernels_bench PROPERTIES UNITY_BUILD OFF)

add_executable(coordinator_bench coordinator_bench.cpp)
target_link_libraries(coordinator_bench PRIVATE perfsweep_cluster)
