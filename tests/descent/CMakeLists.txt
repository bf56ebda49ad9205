perfsweep_test(descent SOURCES closed_form_test.cpp engine_test.cpp LINK perfsweep_descent)
