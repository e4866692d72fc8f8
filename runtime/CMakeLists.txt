heddle_part(runtime USES heddle_core absl::flat_hash_set Boost::context rt ${CMAKE_DL_LIBS})
if(TARGET Boost::stacktrace_backtrace)
  # Backtraces then have files and lines.
  target_link_libraries(heddle_runtime PRIVATE Boost::stacktrace_backtrace)
  target_compile_definitions(heddle_runtime PRIVATE BOOST_STACKTRACE_LINK)
endif()
