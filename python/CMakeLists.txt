if(NOT DEFINED Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)
find_package(Eigen3 REQUIRED NO_MODULE)

# nanobind's own sources are not ours to keep free of warnings.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# Of the tuner, only its learner is needed here, and none of the libraries that the rest links.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources}
                    ${PROJECT_SOURCE_DIR}/src/search/gaussian_process.cpp)
target_compile_options(_core PRIVATE ${warnings})
target_link_libraries(_core PRIVATE lw_triton Eigen3::Eigen)
if(SKBUILD)
  install_with_libraries(_core loopwright libraries libraries)
endif()

# With this folder of the build on PYTHONPATH, the package works as if it were installed.
set(package ${CMAKE_CURRENT_BINARY_DIR}/loopwright)
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/loopwright-${PROJECT_VERSION}.dist-info)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/loopwright loopwright/*)
list(REMOVE_ITEM modules __pycache__)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/loopwright/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: loopwright\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[triton.backends]\nloopwright = loopwright.backend\n")
