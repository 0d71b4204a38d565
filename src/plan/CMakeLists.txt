add_room(plan USES recover TEST_USES frontend)
