add_subdirectory(backends)
add_subdirectory(campaign)
add_subdirectory(probe)
add_subdirectory(nightly)
