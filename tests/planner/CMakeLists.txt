perfsweep_test(planner SOURCES planner_test.cpp LINK perfsweep_planner)
# The simulations would take minutes under the sanitizers, which a SYSTEM test skips.
perfsweep_test(decide_errors SYSTEM SOURCES decide_errors_test.cpp LINK perfsweep_planner)
perfsweep_pytest(decide)
