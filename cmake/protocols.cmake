# heddle_add_protocols(NAME [OBJECT] [SOURCES file...] [GPU_SOURCES file...])
#
# Builds the protocols into the executable NAME, which has heddle's whole command line, or with
# OBJECT into an object library. GPU_SOURCES are also compiled into kernels, if heddle found nvcc.
function(heddle_add_protocols name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OBJECT" "" "SOURCES;GPU_SOURCES")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Put SOURCES or GPU_SOURCES before ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(arg_OBJECT)
    add_library(${name} OBJECT ${arg_SOURCES} ${arg_GPU_SOURCES})
    target_link_libraries(${name} PUBLIC heddle::api)
  else()
    add_executable(${name} ${arg_SOURCES} ${arg_GPU_SOURCES})
    target_link_libraries(${name} PRIVATE heddle::main)
  endif()
  # For native protocols.
  if(TARGET MPI::MPI_C)
    target_link_libraries(${name} PRIVATE MPI::MPI_C)
    target_compile_definitions(${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  endif()
  if(HEDDLE_NVCC)
    foreach(source IN LISTS arg_GPU_SOURCES)
      _heddle_add_kernels(${name} ${source})
    endforeach()
  endif()
endfunction()

# Each image becomes an array, whose name the host's compilation of the source is told.
function(_heddle_add_kernels target source)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  cmake_path(GET source STEM stem)
  file(RELATIVE_PATH relative ${CMAKE_SOURCE_DIR} ${source})
  string(MD5 hash ${relative})
  string(SUBSTRING ${hash} 0 8 hash)
  string(MAKE_C_IDENTIFIER heddle_${stem}_${hash} images)
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS HEDDLE_IMAGES=${images})

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/build_kernels.cmake)
  foreach(mode independent lockstep)
    set(out ${CMAKE_CURRENT_BINARY_DIR}/${target}.kernels/${stem}-${hash}.${mode})
    add_custom_command(OUTPUT ${out}.cpp BYPRODUCTS ${out}.ptx ${out}.fatbin
      DEPENDS ${source} ${script} DEPFILE ${out}.d VERBATIM
      COMMENT "Building ${mode} kernels of ${relative}"
      COMMAND ${CMAKE_COMMAND} -DNVCC=${HEDDLE_NVCC} -DCXX=${CMAKE_CXX_COMPILER} -DMODE=${mode}
        -DSOURCE=${source} -DOUT=${out} -DARRAY=${images}_${mode} -DROOT=${CMAKE_SOURCE_DIR}
        "-DARCHITECTURES=${HEDDLE_CUDA_ARCHITECTURES}"
        "-DINCLUDES=$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>"
        "-DDEFINITIONS=$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>" -P ${script})
    target_sources(${target} PRIVATE ${out}.cpp)
  endforeach()
endfunction()
