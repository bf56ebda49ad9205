perfsweep_library(problems
  SOURCES experts.cpp gaussian.cpp linear.cpp minimise.cpp network.cpp registry.cpp ring.cpp
          self_check.cpp
  LINK perfsweep_text ${CMAKE_DL_LIBS})
