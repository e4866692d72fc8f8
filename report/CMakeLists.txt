heddle_part(report COLD USES heddle_core pugixml::pugixml)
target_include_directories(heddle_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The pages' source is ordinary files. Here they become strings, so users need no Node.js.
function(concatenate variable)
  set(all "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${file})
    file(READ page/${file} text)
    string(APPEND all "${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

concatenate(SCRIPT data.js lanes.js timeline.js memory.js steps.js main.js)
concatenate(STYLE theme.css page.css steps.css)
concatenate(page page.html)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT [[R"page(@page@)page"]] @ONLY)

concatenate(style theme.css index.css)
file(CONFIGURE OUTPUT index_style.inc CONTENT [[R"style(@style@)style"]] @ONLY)
