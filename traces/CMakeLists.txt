add_subdirectory(journal)
heddle_part(traces FOLDERS formats USES heddle_core simdjson::simdjson PkgConfig::zstd absl::flat_hash_map)
