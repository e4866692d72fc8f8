# Its functions register themselves, so the worker takes all of its objects.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(heddle_mpi_standin OBJECT ${sources})
heddle_defaults(heddle_mpi_standin)
heddle_use_precompiled(heddle_mpi_standin)
target_link_libraries(heddle_mpi_standin PUBLIC heddle_mpi_rules heddle_native heddle_mpi_wrappers)
set_target_properties(heddle_mpi_standin PROPERTIES UNITY_BUILD ${HEDDLE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
