heddle_part(mpi_calls USES heddle_core)
