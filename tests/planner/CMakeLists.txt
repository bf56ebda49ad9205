perfsweep_test(planner SOURCES planner_test.cpp LINK perfsweep_planner)
# The simulations would take minutes under the sanitizers, which a SYSTEM test skips.
perfsweep_test(decide_errors SYSTEM SOURCES decide_errors_test.cpp LINK perfsweep_planner)
if(TARGET decide_errors_test)
  # Planting the values is a third of its time without optimisation.
  target_compile_options(decide_errors_test PRIVATE -O2)
endif()
perfsweep_pytest(decide)
