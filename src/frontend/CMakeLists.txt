add_room(frontend USES ir)
