find_package(CLI11 REQUIRED)
add_room(driver USES frontend search cluster report recover openscop exports
         LIBRARIES nlohmann_json::nlohmann_json)

add_executable(loopwright main.cpp)
target_link_libraries(loopwright PRIVATE lw_driver CLI11::CLI11)
target_compile_definitions(loopwright PRIVATE LOOPWRIGHT_VERSION="${PROJECT_VERSION}")
# Relocating Clang's tables would take a third of every start.
target_link_options(loopwright PRIVATE -no-pie)
