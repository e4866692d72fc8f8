# Objects, not an archive: nothing refers to a protocol, so the linker would drop it.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
file(GLOB gpu_sources CONFIGURE_DEPENDS gpu-*/*.cpp)
list(REMOVE_ITEM sources ${gpu_sources})
if(NOT TARGET MPI::MPI_C)
  list(FILTER sources EXCLUDE REGEX /scatterv/)
endif()
heddle_add_protocols(heddle_protocols OBJECT SOURCES ${sources} GPU_SOURCES ${gpu_sources})
heddle_defaults(heddle_protocols)
