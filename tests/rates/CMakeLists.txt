perfsweep_test(rates SOURCES coverage_test.cpp rate_test.cpp claim_test.cpp LINK perfsweep_rates)
perfsweep_test(findings SYSTEM SOURCES findings_test.cpp LINK nlohmann_json::nlohmann_json)
