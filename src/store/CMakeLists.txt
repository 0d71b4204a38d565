add_room(store USES schedule)
