find_package(Threads REQUIRED)
add_room(measure USES codegen LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} TEST_USES frontend)
set_source_files_properties(roofs.cpp PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast"
                            SKIP_PRECOMPILE_HEADERS ON)

if(TARGET measure_tests)
  add_executable(measure_worker ${PROJECT_SOURCE_DIR}/tests/measure/worker/main.cpp)
  set_target_properties(measure_worker PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(measure_worker PRIVATE lw_measure)
  add_dependencies(measure_tests measure_worker)
  target_compile_definitions(measure_tests PRIVATE WORKER_PATH="$<TARGET_FILE:measure_worker>")
endif()
