add_room(support LIBRARIES PkgConfig::xxhash)
