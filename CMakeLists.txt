cmake_minimum_required(VERSION 3.25)
project(Loopwright VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
option(LOOPWRIGHT_TESTS "Build the unit tests" ON)

include(cmake/Embed.cmake)
include(cmake/Rooms.cmake)

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(isl REQUIRED IMPORTED_TARGET isl)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

if(LOOPWRIGHT_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
endif()

foreach(room support ir frontend analysis schedule recover openscop exports plan codegen measure store
             search cluster report driver)
  add_subdirectory(src/${room})
endforeach()

include(cmake/Package.cmake)
