# Only the compiler's driver is for every processor.
if(HEDDLE_RUNS_PROGRAMS)
  heddle_part(native USES heddle_runtime absl::flat_hash_map Threads::Threads)
  add_subdirectory(hooks)
else()
  heddle_part(native SOURCES compiler.cpp USES heddle_runtime)
endif()
target_compile_definitions(heddle_native PRIVATE HEDDLE_SOURCE_HEADERS="${heddle_SOURCE_DIR}/include")
