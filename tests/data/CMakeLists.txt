perfsweep_test(data SOURCES table_test.cpp data_set_test.cpp LINK perfsweep_data)
perfsweep_pytest(tables)
