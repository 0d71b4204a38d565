# What `find_package(Loopwright)` reads, from the build tree or from an installation.

cmake_policy(PUSH)
cmake_policy(VERSION 3.12...3.25)

if(NOT TARGET Loopwright::loopwright)
  get_filename_component(Loopwright_EXECUTABLE "${CMAKE_CURRENT_LIST_DIR}/../../../bin/loopwright"
                         ABSOLUTE)
  add_executable(Loopwright::loopwright IMPORTED GLOBAL)
  set_target_properties(Loopwright::loopwright PROPERTIES
                        IMPORTED_LOCATION "${Loopwright_EXECUTABLE}")
endif()
get_target_property(Loopwright_EXECUTABLE Loopwright::loopwright IMPORTED_LOCATION)

# loopwright_optimise(<target>... [SCHEDULES <file>] [OPTIONS <option>...])
#
# Compiles the targets' C and C++ sources through loopwright, in front of any launcher that they
# have. <file> need not exist yet; by default it is loopwright.schedules in the project's folder.
function(loopwright_optimise)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" SCHEDULES OPTIONS)
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "loopwright_optimise: expected a target")
  endif()
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "loopwright_optimise: ${CMAKE_GENERATOR} runs no compiler launchers")
  endif()
  if(NOT arg_SCHEDULES)
    set(arg_SCHEDULES "${PROJECT_SOURCE_DIR}/loopwright.schedules")
  endif()
  get_filename_component(schedules "${arg_SCHEDULES}" ABSOLUTE)
  get_target_property(tool Loopwright::loopwright IMPORTED_LOCATION)

  # A new schedules file is in no dependency file, and make does not see a launcher's options
  # change. Both build tools do see a changed definition.
  file(GLOB found CONFIGURE_DEPENDS "${schedules}")
  string(MD5 settings "${found};${arg_OPTIONS}")

  foreach(target IN LISTS arg_UNPARSED_ARGUMENTS)
    if(NOT TARGET "${target}")
      message(FATAL_ERROR "loopwright_optimise: '${target}' is not a target")
    endif()
    foreach(language C CXX)
      get_property(others TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
      if(others MATCHES "(^|[/;])loopwright(;|$)")
        message(FATAL_ERROR "loopwright_optimise: '${target}' already has loopwright as a launcher")
      endif()
      set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
                   "${tool}" "--schedules=${schedules}" ${arg_OPTIONS} ${others})
    endforeach()
    target_compile_definitions(${target} PRIVATE LOOPWRIGHT_SETTINGS_${settings})
  endforeach()
endfunction()

cmake_policy(POP)
