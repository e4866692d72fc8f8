# Both the library that `watch` preloads and the stand-in for MPI have all of these.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle_mpi_wrappers OBJECT ${sources})
heddle_defaults(heddle_mpi_wrappers)
target_include_directories(heddle_mpi_wrappers PUBLIC ${heddle_SOURCE_DIR} ${heddle_SOURCE_DIR}/include)
target_link_libraries(heddle_mpi_wrappers PUBLIC MPI::MPI_C ${CMAKE_DL_LIBS})
target_compile_definitions(heddle_mpi_wrappers PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(heddle_mpi_wrappers PROPERTIES UNITY_BUILD ${HEDDLE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
