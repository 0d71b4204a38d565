# Precompiles the library headers that most files include. scripts/build passes this file as
# CMAKE_PROJECT_INCLUDE. A build without it needs no ccache settings and finds missing #includes.

# The targets of `folder` and of the folders below it that compile something.
function(compiled_targets folder result)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  set(found "")
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC_LIBRARY|EXECUTABLE)$")
      list(APPEND found ${target})
    endif()
  endforeach()
  foreach(child ${children})
    compiled_targets(${child} below)
    list(APPEND found ${below})
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

function(add_header_set name)
  cmake_parse_arguments(SET "" "" "HEADERS;LIBRARIES" ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${SET_LIBRARIES})
  target_precompile_headers(${name} PRIVATE ${SET_HEADERS})
endfunction()

function(precompile_headers)
  compiled_targets(${PROJECT_SOURCE_DIR} targets)
  set(common <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric>
             <optional> <set> <span> <sstream> <string> <variant> <vector> <fmt/format.h>)
  add_header_set(source_headers HEADERS ${common} LIBRARIES fmt::fmt)
  if(LOOPWRIGHT_TESTS)
    add_header_set(test_headers HEADERS ${common} <gmock/gmock.h> LIBRARIES fmt::fmt GTest::gmock)
    target_compile_options(test_headers PRIVATE -O0)
  endif()
  foreach(target ${targets})
    if(target MATCHES "_tests$")
      # Optimising a test takes far longer than running it.
      target_compile_options(${target} PRIVATE -O0)
      target_precompile_headers(${target} REUSE_FROM test_headers)
    elseif(NOT target MATCHES "^nanobind") # It has flags of its own.
      target_precompile_headers(${target} REUSE_FROM source_headers)
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL precompile_headers)
