perfsweep_library(unpack
  SOURCES condition.cpp spec_text.cpp unpack.cpp
  LINK perfsweep_core perfsweep_data perfsweep_problems perfsweep_spec perfsweep_store
       tomlplusplus::tomlplusplus)
