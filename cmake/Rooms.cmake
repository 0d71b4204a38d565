find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# A warning that a newer compiler adds must not stop a user's build.
if(LOOPWRIGHT_TESTS)
  set(errors -Werror)
endif()
# Designated initialisers leave out members on purpose; gcc 12 misjudges std::string's operator+.
add_compile_options(-Wall -Wextra ${errors} -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-stringop-overflow;-Wno-stringop-overread>")
# Clang 19 finds a deprecated call in gcc 12's std::stable_sort, and misjudges generic lambdas.
add_compile_options(
  "$<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations;-Wno-unused-lambda-capture>")

# add_room(NAME [USES room...] [LIBRARIES library...] [TEST_USES room...])
#
# Makes the library lw_NAME of the current folder, and NAME_tests of tests/NAME/*.cpp. A room
# links only the rooms that it names and those below them, so the folders depend one way.
function(add_room name)
  cmake_parse_arguments(ROOM "" "" "USES;LIBRARIES;TEST_USES" ${ARGN})
  list(TRANSFORM ROOM_USES PREPEND lw_)
  list(TRANSFORM ROOM_TEST_USES PREPEND lw_)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(lw_${name} STATIC ${sources})
  set_target_properties(lw_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(lw_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(lw_${name} PUBLIC ${ROOM_USES} fmt::fmt PRIVATE ${ROOM_LIBRARIES})

  file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${name}/*.cpp)
  if(LOOPWRIGHT_TESTS AND tests)
    add_executable(${name}_tests ${tests})
    set_target_properties(${name}_tests PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name}_tests PRIVATE lw_${name} ${ROOM_TEST_USES} GTest::gmock_main)
    add_test(NAME ${name} COMMAND ${name}_tests)
  endif()
endfunction()
