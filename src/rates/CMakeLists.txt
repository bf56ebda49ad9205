perfsweep_library(rates
  SOURCES statistic.cpp sweep.cpp power_law.cpp floor.cpp rate.cpp rate_sentence.cpp scaling.cpp
          terms.cpp stability.cpp findings.cpp cell.cpp theorems.cpp claim.cpp verdict.cpp
          bias_free_limit.cpp
  LINK perfsweep_core perfsweep_text Boost::headers)
