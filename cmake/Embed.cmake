# embed_text(TARGET NAME FILE...)
#
# Lets TARGET's sources `#include "embedded/NAME.inc"`: a string literal that holds the files one
# after the other. Editing one of them configures the build again.
function(embed_text target name)
  set(text "")
  foreach(file ${ARGN})
    file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${file} part)
    string(APPEND text "${part}\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
