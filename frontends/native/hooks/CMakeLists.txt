# What `heddle build` links into a program. Its frames lie on the program's stacks, so it is always
# optimised, and it steps from one stack to another, which a probe would not survive.
add_library(heddle-hooks SHARED allocation.cpp delays.cpp fortran.cpp instrumentation.cpp lifetimes.cpp
  locks.cpp openmp.cpp recording.cpp standard_library.cpp start.cpp strings.cpp system.cpp)
heddle_defaults(heddle-hooks)
target_include_directories(heddle-hooks PRIVATE ${heddle_SOURCE_DIR} ${heddle_SOURCE_DIR}/include)
target_compile_options(heddle-hooks PRIVATE -O2 -mcx16 -U_FORTIFY_SOURCE -fno-builtin -fno-sanitize=all
  -fno-stack-clash-protection -fno-stack-protector -fvisibility=hidden)
target_link_options(heddle-hooks PRIVATE LINKER:-z,now LINKER:--no-as-needed)
target_link_libraries(heddle-hooks PRIVATE heddle-record ${CMAKE_DL_LIBS})
set_target_properties(heddle-hooks PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${heddle_BINARY_DIR}/lib/heddle
  INSTALL_RPATH $ORIGIN UNITY_BUILD ${HEDDLE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)

# This part goes into the program's own file, where it must add no lines of source.
add_library(heddle-own-hooks STATIC own_copies.cpp)
heddle_defaults(heddle-own-hooks)
target_include_directories(heddle-own-hooks PRIVATE ${heddle_SOURCE_DIR} ${heddle_SOURCE_DIR}/include)
target_compile_options(heddle-own-hooks PRIVATE -O2 -g0 -falign-functions=64 -fno-lto -fno-plt
  -fno-sanitize=all -fno-stack-protector -fvisibility=hidden)
set_target_properties(heddle-own-hooks PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${heddle_BINARY_DIR}/lib/heddle)
add_dependencies(heddle-hooks heddle-own-hooks)

foreach(file gcc.specs prelude.h)
  configure_file(${file} ${heddle_BINARY_DIR}/lib/heddle/${file} COPYONLY)
endforeach()
