# heddle_defaults(TARGET): the flags that all of heddle's own code is built with.
function(heddle_defaults target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-Wno-missing-field-initializers>"
    "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${HEDDLE_WERROR}>>:-Werror>"
    # The libraries also go into the worker, which a program loads.
    "$<$<COMPILE_LANGUAGE:CXX>:-fPIC;-fno-semantic-interposition>"
    # Traces name source files, and should not name the folder that they were built in.
    "$<$<COMPILE_LANGUAGE:CXX>:-fmacro-prefix-map=${heddle_SOURCE_DIR}/=>")
endfunction()

# The headers that nearly every source includes are compiled once, for all targets.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(heddle_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
heddle_defaults(heddle_precompiled)
target_link_libraries(heddle_precompiled PRIVATE fmt::fmt)
target_precompile_headers(heddle_precompiled PRIVATE
  <algorithm> <array> <atomic> <charconv> <chrono> <filesystem> <functional> <map> <memory>
  <optional> <set> <span> <string> <thread> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)

function(heddle_use_precompiled target)
  target_precompile_headers(${target} REUSE_FROM heddle_precompiled)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:fmt::fmt>)
endfunction()

# heddle_part(NAME [COLD] [FOLDERS sub...] [SOURCES file...] [USES target...]): the library heddle_NAME, made of
# SOURCES, or else all in the current folder and in FOLDERS. A COLD one has no hot path, and is optimised less.
function(heddle_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "COLD" "" "FOLDERS;SOURCES;USES")
  list(TRANSFORM part_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${part_FOLDERS})
  if(part_SOURCES)
    set(sources ${part_SOURCES})
  endif()
  add_library(heddle_${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY HEDDLE_PARTS ${name})
  heddle_defaults(heddle_${name})
  heddle_use_precompiled(heddle_${name})
  if(part_COLD)
    target_compile_options(heddle_${name} PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
  endif()
  set_target_properties(heddle_${name} PROPERTIES
    UNITY_BUILD ${HEDDLE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(heddle_${name} PUBLIC $<BUILD_INTERFACE:${heddle_SOURCE_DIR}>)
  target_link_libraries(heddle_${name} PUBLIC ${part_USES})
endfunction()
