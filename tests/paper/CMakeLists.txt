perfsweep_pytest(paper)
