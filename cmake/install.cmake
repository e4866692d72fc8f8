# What `cmake --install` and `cpack` give. The binary finds its plans, sources and preloaded libraries
# from where it lies, so an installation can be moved.
include(CMakePackageConfigHelpers)
set(package lib/cmake/heddle)

install(TARGETS heddle DESTINATION bin)
set_target_properties(heddle PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(DIRECTORY include/heddle DESTINATION include)
install(DIRECTORY plans protocols examples DESTINATION share/heddle)
install(DIRECTORY docs DESTINATION share/doc/heddle)
install(FILES README.md DESTINATION share/doc/heddle)
install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME heddle)

add_custom_command(OUTPUT heddle.1 DEPENDS heddle COMMAND heddle manual > heddle.1)
add_custom_target(heddle_manual ALL DEPENDS heddle.1)
install(FILES ${PROJECT_BINARY_DIR}/heddle.1 DESTINATION share/man/man1)

get_property(parts GLOBAL PROPERTY HEDDLE_PARTS)
foreach(part IN LISTS parts ITEMS api main testing protocols)
  set_target_properties(heddle_${part} PROPERTIES EXPORT_NAME ${part})
  install(TARGETS heddle_${part} EXPORT heddle-targets
    ARCHIVE DESTINATION lib/heddle OBJECTS DESTINATION lib/heddle)
endforeach()
install(TARGETS heddle_record EXPORT heddle-targets ARCHIVE DESTINATION lib)
if(TARGET heddle-watch)
  install(TARGETS heddle-watch heddle-heap DESTINATION lib/heddle)
  install(FILES stress/watch/preload/start-rank DESTINATION lib/heddle)
  set_target_properties(heddle-watch PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
target_include_directories(heddle_api INTERFACE $<INSTALL_INTERFACE:include>)
install(EXPORT heddle-targets NAMESPACE heddle:: DESTINATION ${package})

foreach(library MPI CUDA)
  set(HEDDLE_HAS_${library} OFF)
endforeach()
if(HEDDLE_WITH_MPI AND MPI_C_FOUND)
  set(HEDDLE_HAS_MPI ON)
endif()
if(HEDDLE_NVCC)
  set(HEDDLE_HAS_CUDA ON)
endif()
configure_file(cmake/heddle-config.cmake.in heddle-config.cmake @ONLY)
write_basic_package_version_file(heddle-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/heddle-config.cmake ${PROJECT_BINARY_DIR}/heddle-config-version.cmake
  cmake/dependencies.cmake cmake/protocols.cmake cmake/build_kernels.cmake
  DESTINATION ${package})

file(STRINGS cmake/debian-packages.txt libraries REGEX "^[^#]")
list(JOIN libraries ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The heddle maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Model checking and stress testing for concurrent protocols")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The command line, and what builds your own protocols into it.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
