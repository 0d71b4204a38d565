# Installs the tool and its package for find_package(). The build tree has the same layout, so it
# serves as an installation too.
include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/Loopwright)
configure_file(cmake/LoopwrightConfig.cmake ${package_folder}/LoopwrightConfig.cmake COPYONLY)
write_basic_package_version_file(${package_folder}/LoopwrightConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(TARGETS loopwright DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package_folder}/ DESTINATION ${package_folder})
