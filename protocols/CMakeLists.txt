# Objects, not an archive: nothing refers to a protocol, so the linker would drop it.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(heddle_protocols OBJECT ${sources})
heddle_defaults(heddle_protocols)
target_link_libraries(heddle_protocols PUBLIC heddle::api)
