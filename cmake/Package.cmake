# Installs the tool and its package for find_package(), and sets up CPack. The build tree has the
# same layout, so it serves as an installation too.
include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/Loopwright)
configure_file(cmake/LoopwrightConfig.cmake ${package_folder}/LoopwrightConfig.cmake COPYONLY)
write_basic_package_version_file(${package_folder}/LoopwrightConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

# pip puts a wheel's data under the prefix of its environment.
set(root .)
if(SKBUILD)
  set(root ${SKBUILD_DATA_DIR})
endif()
set(docs ${root}/share/doc/loopwright)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tool)
install_with_libraries(loopwright ${root}/bin ../lib/loopwright libraries)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package_folder}/ DESTINATION ${root}/${package_folder})
install(DIRECTORY ${CLANG_RESOURCES}/include/ DESTINATION ${root}/lib/loopwright/clang/include
        REGEX "cuda|hip|hlsl|opencl|_wrappers" EXCLUDE)
install(FILES README.md LICENSE DESTINATION ${docs})
install(DIRECTORY docs examples DESTINATION ${docs} PATTERN __pycache__ EXCLUDE)

file(CONFIGURE OUTPUT completions/loopwright CONTENT "source <(loopwright completion bash)\n")
install(DIRECTORY ${PROJECT_BINARY_DIR}/completions DESTINATION ${root}/share/bash-completion)

# The terms of what is linked in or brought along, where the system keeps them as Debian does.
foreach(package libclang-19-dev libcli11-dev libeigen3-dev libfmt-dev libgmp-dev libisl-dev
                libsqlite3-dev libtinfo6 libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${docs}/licences RENAME ${package}
          OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME loopwright)
set(CPACK_PACKAGE_FILE_NAME loopwright-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "Loopwright's maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Autotuning loop compiler for C and C++")
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageKinds.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
