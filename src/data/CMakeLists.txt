perfsweep_library(data
  SOURCES cell.cpp columns.cpp data_set.cpp file.cpp layout.cpp records.cpp synthetic.cpp table.cpp
  LINK perfsweep_text libcsv PkgConfig::utf8proc PkgConfig::xxhash)
