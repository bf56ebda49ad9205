perfsweep_test(rates SOURCES coverage_test.cpp rate_test.cpp claim_test.cpp LINK perfsweep_rates)
