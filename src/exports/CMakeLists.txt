add_room(exports USES schedule)
