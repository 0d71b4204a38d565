add_room(plan USES schedule TEST_USES frontend)
