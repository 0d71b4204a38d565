# CPack reads this once for each kind of package. Debian's depends on the system's libraries, and the
# tarball brings its own.
set(components tool)
if(NOT CPACK_GENERATOR STREQUAL DEB)
  list(APPEND components libraries)
endif()

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
set(CPACK_INSTALL_CMAKE_PROJECTS "")
foreach(component ${components})
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build_folder} Loopwright ${component} /)
endforeach()
