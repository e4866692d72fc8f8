add_subdirectory(litmus)
