find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
perfsweep_library(data
  SOURCES cell.cpp columns.cpp data_set.cpp file.cpp layout.cpp records.cpp synthetic.cpp table.cpp
  LINK perfsweep_text PkgConfig::utf8proc PkgConfig::xxhash ${CSV_LIBRARY})
target_include_directories(perfsweep_data SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
