perfsweep_pytest(analysis)
