# Each family is compiled as one file, since most of a variant's time would go to the headers.
file(GLOB variants CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
if(NOT TARGET MPI::MPI_C)
  list(FILTER variants EXCLUDE REGEX ^scatterv/)
endif()
foreach(variant IN LISTS variants)
  cmake_path(GET variant PARENT_PATH family)
  cmake_path(GET variant STEM stem)
  list(APPEND families ${family})
  string(APPEND text_of_${family} "#undef HEDDLE_DETAIL_PREFIX\n"
    "#define HEDDLE_DETAIL_PREFIX heddle_kernel_${stem}_\n"
    "#include \"${CMAKE_CURRENT_SOURCE_DIR}/${variant}\"\n")
endforeach()
list(REMOVE_DUPLICATES families)
foreach(family IN LISTS families)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/Unity/${family}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "${text_of_${family}}")
  if(family MATCHES ^gpu-)
    list(APPEND gpu_sources ${source})
  else()
    list(APPEND host_sources ${source})
  endif()
endforeach()

# Objects, not an archive: nothing refers to a protocol, so the linker would drop it.
heddle_add_protocols(heddle_protocols OBJECT SOURCES ${host_sources} GPU_SOURCES ${gpu_sources})
add_library(heddle::protocols ALIAS heddle_protocols)
heddle_defaults(heddle_protocols)
heddle_use_precompiled(heddle_protocols)
