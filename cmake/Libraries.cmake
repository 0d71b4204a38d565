# install_with_libraries(TARGET FOLDER LIBRARY_FOLDER COMPONENT)
#
# Installs a program or a module, and as COMPONENT the shared libraries that it needs, but for those
# of C and C++ themselves. LIBRARY_FOLDER is relative to FOLDER, so the installation can be moved.
function(install_with_libraries target folder library_folder component)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${library_folder})
  # Unlike a RUNPATH, an RPATH also serves the libraries' own needs.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} RUNTIME_DEPENDENCY_SET ${target}_needs DESTINATION ${folder})
  cmake_path(SET destination NORMALIZE ${folder}/${library_folder})
  install(RUNTIME_DEPENDENCY_SET ${target}_needs DESTINATION ${destination} COMPONENT ${component}
          PRE_EXCLUDE_REGEXES "^(ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc..)[.]so)")
endfunction()
