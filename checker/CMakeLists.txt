heddle_part(checker FOLDERS linearizability monitors mpi races specs USES heddle_core absl::flat_hash_map absl::flat_hash_set
  Threads::Threads)
