perfsweep_library(store
  SOURCES create.cpp file.cpp hdf5.cpp lock.cpp reader.cpp rebuild.cpp snapshots.cpp writer.cpp
  LINK perfsweep_spec hdf5::hdf5 hdf5::hdf5_hl Threads::Threads)
