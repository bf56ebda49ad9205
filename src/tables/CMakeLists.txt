perfsweep_library(tables SOURCES rounding.cpp table.cpp LINK perfsweep_rates)
