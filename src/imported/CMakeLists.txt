perfsweep_library(imported
  SOURCES axes.cpp roles.cpp runs.cpp
  LINK perfsweep_core perfsweep_data perfsweep_spec perfsweep_text)
