# One archive that a C or Fortran compiler links as it is: it uses nothing of the C++ runtime.
add_library(heddle_record STATIC record.cpp ${heddle_SOURCE_DIR}/traces/journal/journal.cpp)
add_library(heddle::record ALIAS heddle_record)
heddle_defaults(heddle_record)
target_compile_options(heddle_record PRIVATE -fno-exceptions -U_GLIBCXX_ASSERTIONS)
target_include_directories(heddle_record PRIVATE ${heddle_SOURCE_DIR}
  PUBLIC $<BUILD_INTERFACE:${heddle_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(heddle_record PUBLIC Threads::Threads)
set_target_properties(heddle_record PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME record
  ARCHIVE_OUTPUT_DIRECTORY ${heddle_BINARY_DIR}/lib)

# The same for an instrumented program, whose hooks come before it.
if(HEDDLE_RUNS_PROGRAMS)
  add_library(heddle-record SHARED $<TARGET_OBJECTS:heddle_record>)
  set_target_properties(heddle-record PROPERTIES LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${heddle_BINARY_DIR}/lib/heddle)
endif()
