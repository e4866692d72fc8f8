add_subdirectory(journal)
add_subdirectory(mpi)
heddle_part(traces FOLDERS formats USES heddle_core heddle_journal absl::flat_hash_map)
