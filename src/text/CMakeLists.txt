perfsweep_library(text SOURCES expression.cpp names.cpp LINK PkgConfig::muparser)
