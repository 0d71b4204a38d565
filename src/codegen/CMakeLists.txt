add_room(codegen USES schedule)
