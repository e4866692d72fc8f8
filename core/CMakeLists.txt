add_library(heddle_api INTERFACE)
add_library(heddle::api ALIAS heddle_api)
target_compile_features(heddle_api INTERFACE cxx_std_20)
target_include_directories(heddle_api INTERFACE $<BUILD_INTERFACE:${heddle_SOURCE_DIR}/include>)

heddle_part(core USES heddle_api fmt::fmt Boost::headers ${CMAKE_DL_LIBS})
if(TARGET Boost::stacktrace_backtrace)
  # Backtraces then have files and lines.
  target_link_libraries(heddle_core PRIVATE Boost::stacktrace_backtrace)
  target_compile_definitions(heddle_core PRIVATE BOOST_STACKTRACE_LINK)
endif()

set(build_source ${CMAKE_CURRENT_BINARY_DIR}/build.cpp)
add_custom_target(heddle_build_source BYPRODUCTS ${build_source} COMMENT "Noting the commit"
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${heddle_SOURCE_DIR} -DOUT=${build_source}
          -DVERSION=${heddle_VERSION} -P ${heddle_SOURCE_DIR}/cmake/write_build.cmake)
target_sources(heddle_core PRIVATE ${build_source})
