perfsweep_library(spec
  SOURCES document.cpp experiment_json.cpp extension.cpp keys.cpp later_keys.cpp
          spec.cpp values.cpp where.cpp
  LINK perfsweep_core perfsweep_data perfsweep_problems perfsweep_text nlohmann_json::nlohmann_json
       tomlplusplus::tomlplusplus)
