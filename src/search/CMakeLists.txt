add_room(search USES plan measure store)
