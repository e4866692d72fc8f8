heddle_part(cli COLD FOLDERS commands USES heddle_campaign heddle_nightly heddle_report CLI11::CLI11)

# heddle::main is the whole command line, and heddle::testing the same as functions.
foreach(entry main testing)
  add_library(heddle_${entry} STATIC entry/${entry}.cpp)
  add_library(heddle::${entry} ALIAS heddle_${entry})
  heddle_defaults(heddle_${entry})
  heddle_use_precompiled(heddle_${entry})
  target_link_libraries(heddle_${entry} PUBLIC heddle_api PRIVATE heddle_cli)
endforeach()
# The protocols of a source that it loads call into the binary.
target_link_options(heddle_main INTERFACE LINKER:--export-dynamic)
if(HEDDLE_RUNS_PROGRAMS)
  add_dependencies(heddle_main heddle-hooks heddle-worker)
endif()
if(TARGET heddle-mpi-worker)
  add_dependencies(heddle_main heddle-mpi-worker)
endif()
target_link_options(heddle_testing INTERFACE LINKER:--wrap=main)

add_executable(heddle $<TARGET_OBJECTS:heddle_protocols>)
target_link_libraries(heddle PRIVATE heddle::main)
