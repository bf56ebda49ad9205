perfsweep_test(problems SOURCES problems_test.cpp LINK perfsweep_problems)
