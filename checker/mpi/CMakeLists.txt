heddle_part(mpi_rules USES heddle_mpi_calls absl::flat_hash_map absl::inlined_vector)
