perfsweep_pytest(slurm ${CMAKE_CURRENT_SOURCE_DIR}/with-slurm.sh)
