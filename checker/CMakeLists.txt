add_subdirectory(mpi)
heddle_part(checker FOLDERS linearizability monitors races specs
  USES heddle_core heddle_mpi_rules absl::flat_hash_map absl::flat_hash_set Threads::Threads)
