add_subdirectory(host)
add_subdirectory(threads)
add_subdirectory(mpi)
