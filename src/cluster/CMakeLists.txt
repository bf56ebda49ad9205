perfsweep_library(cluster
  SOURCES coordinator.cpp launcher.cpp machine.cpp messages.cpp pool.cpp queue.cpp signals.cpp
          watchdog.cpp worker.cpp world.cpp
  LINK perfsweep_core perfsweep_text Boost::mpi Boost::serialization MPI::MPI_CXX
       OpenMP::OpenMP_CXX Threads::Threads)
