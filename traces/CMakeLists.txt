add_subdirectory(journal)
heddle_part(traces FOLDERS formats mpi USES heddle_core heddle_journal absl::flat_hash_map)
