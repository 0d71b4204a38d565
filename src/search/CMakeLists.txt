find_package(Eigen3 REQUIRED NO_MODULE)
add_room(search USES plan measure store LIBRARIES Eigen3::Eigen TEST_USES frontend)
