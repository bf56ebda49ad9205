perfsweep_pytest(manual)
