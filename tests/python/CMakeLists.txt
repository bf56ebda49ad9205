perfsweep_pytest(python)
