add_room(recover USES schedule)
