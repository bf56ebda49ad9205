perfsweep_pytest(release)
