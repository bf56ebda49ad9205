add_executable(perfsweep
  axis_table.cpp check.cpp choose_kernel.cpp duration.cpp export.cpp file_keeper.cpp findings_json.cpp fit.cpp main.cpp
  merge.cpp plan.cpp prepare_file.cpp problems.cpp progress.cpp run.cpp status.cpp timing.cpp
  report.cpp verify.cpp)
set_target_properties(perfsweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(perfsweep PRIVATE perfsweep_cluster perfsweep_descent perfsweep_rates
                                        perfsweep_store CLI11::CLI11)
