add_room(analysis USES ir LIBRARIES PkgConfig::isl TEST_USES frontend)
