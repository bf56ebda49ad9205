perfsweep_library(rates
  SOURCES
    # Pure functions of arrays.
    statistic.cpp window.cpp regression.cpp power_law.cpp floor.cpp geometric.cpp exponent.cpp
    shape.cpp skewed_mean.cpp
    # A sweep's runs, and what is known about them.
    sweep.cpp cell.cpp method.cpp metric.cpp curve.cpp formula.cpp
    # What `fit` finds.
    confirmation.cpp rate.cpp rate_sentence.cpp law.cpp scaling.cpp terms.cpp stability.cpp findings.cpp summary.cpp
    # What `verify` finds.
    requirements.cpp theorems.cpp distance_theorems.cpp vacuity.cpp claim.cpp verdict.cpp
    bias_free_limit.cpp
    # What `compare` finds.
    contest.cpp budget.cpp rivals.cpp comparison.cpp
  LINK perfsweep_core perfsweep_text Boost::headers)
