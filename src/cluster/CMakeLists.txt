add_room(cluster USES search)
