heddle_part(base USES fmt::fmt PkgConfig::zstd PkgConfig::libdw)
target_compile_definitions(heddle_base PRIVATE
  HEDDLE_BUILT_LIBRARIES="${heddle_BINARY_DIR}/lib/heddle"
  HEDDLE_INSTALLED_LIBRARIES="${CMAKE_INSTALL_PREFIX}/lib/heddle")

set(build_source ${CMAKE_CURRENT_BINARY_DIR}/build.cpp)
add_custom_target(heddle_build_source BYPRODUCTS ${build_source} COMMENT "Noting the commit"
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${heddle_SOURCE_DIR} -DOUT=${build_source}
          -DVERSION=${heddle_VERSION} -P ${heddle_SOURCE_DIR}/cmake/write_build.cmake)
target_sources(heddle_base PRIVATE ${build_source})
set_source_files_properties(${build_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
