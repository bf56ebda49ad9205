perfsweep_library(text SOURCES expression.cpp names.cpp LINK Boost::headers PkgConfig::muparser PkgConfig::xxhash)
