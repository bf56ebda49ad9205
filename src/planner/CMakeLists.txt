perfsweep_library(planner
  SOURCES ladders.cpp needs.cpp planner.cpp
  LINK perfsweep_core perfsweep_rates)
