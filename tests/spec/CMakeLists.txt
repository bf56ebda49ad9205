perfsweep_test(spec SOURCES spec_test.cpp LINK perfsweep_descent)
perfsweep_pytest(spellings)
