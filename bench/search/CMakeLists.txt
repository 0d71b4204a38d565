file(GLOB sources CONFIGURE_DEPENDS *.cpp *.h)
add_executable(search_bench EXCLUDE_FROM_ALL ${sources})
target_link_libraries(search_bench PRIVATE lw_search)
