heddle_part(model FOLDERS engine machines machines/weak search USES heddle_runtime absl::flat_hash_set)
# A fiber steps over a guard page to the second of its stacks, and a probe would touch that page.
target_compile_options(heddle_model PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3> -fno-stack-clash-protection)
# As one unit it is so large that GCC would stop inlining before it came to the hot paths.
target_compile_options(heddle_model PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=150>)
# GCC 12 can crash in its propagation of constants through so large a unit.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(heddle_model PRIVATE -fno-ipa-cp)
endif()
