perfsweep_test(store SOURCES store_test.cpp LINK perfsweep_store)
