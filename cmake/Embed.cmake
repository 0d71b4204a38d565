# embed_text(TARGET NAME FILE...)
#
# Lets TARGET's sources `#include "embedded/NAME.inc"`: a string literal that holds the files one
# after the other. Editing one of them configures the build again.
function(embed_text target name)
  set(text "")
  foreach(file ${ARGN})
    get_filename_component(file ${file} ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} part)
    string(APPEND text "${part}\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
