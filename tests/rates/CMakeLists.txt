perfsweep_test(rates SOURCES rate_test.cpp claim_test.cpp LINK perfsweep_rates)
# The simulations would take minutes under the sanitizers, which a SYSTEM test skips.
perfsweep_test(error_rates SYSTEM SOURCES fit_errors_test.cpp verify_errors_test.cpp
               LINK perfsweep_rates)
perfsweep_test(findings SYSTEM SOURCES findings_test.cpp LINK nlohmann_json::nlohmann_json)
perfsweep_pytest(real_runs)
