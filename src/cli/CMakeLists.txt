add_executable(perfsweep
  axis_table.cpp check.cpp choose_kernel.cpp duration.cpp export.cpp file_keeper.cpp findings_json.cpp fit.cpp main.cpp
  merge.cpp plan.cpp prepare_file.cpp problems.cpp progress.cpp run.cpp status.cpp timing.cpp
  report.cpp verify.cpp)
set_target_properties(perfsweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(libraries cluster core data descent kernels problems rates spec store text)
list(TRANSFORM libraries PREPEND perfsweep_)
perfsweep_check_dependencies(cli "${libraries}")
target_link_libraries(perfsweep PRIVATE ${libraries} CLI11::CLI11)
