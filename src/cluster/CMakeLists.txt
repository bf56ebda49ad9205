perfsweep_library(cluster
  SOURCES coordinator.cpp launcher.cpp messages.cpp pool.cpp queue.cpp signals.cpp worker.cpp
          world.cpp
  LINK perfsweep_core Boost::mpi Boost::serialization MPI::MPI_CXX OpenMP::OpenMP_CXX Threads::Threads)
