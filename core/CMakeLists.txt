add_library(heddle_api INTERFACE)
add_library(heddle::api ALIAS heddle_api)
target_compile_features(heddle_api INTERFACE cxx_std_20)
target_include_directories(heddle_api INTERFACE $<BUILD_INTERFACE:${heddle_SOURCE_DIR}/include>)

heddle_part(core USES heddle_api heddle_base simdjson::simdjson)
add_subdirectory(mpi)
