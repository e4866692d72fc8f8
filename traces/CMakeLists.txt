add_subdirectory(journal)
heddle_part(traces FOLDERS calls formats USES heddle_core heddle_journal simdjson::simdjson PkgConfig::zstd absl::flat_hash_map)
